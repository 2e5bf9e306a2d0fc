// A convolution with its sizes, and the ways of doing one.
#pragma once

#include "core/runtime/plan.h"

namespace espalier::gpu {

struct Convolution {
    Convolution(const Kernel& kernel, Precision productPrecision);

    op::ConvSide result;
    Window window;
    /// Channels last. The weight is [height, width, inputs of a group, filters].
    Shape image, weight, output;
    /// Of all three sides.
    Precision precision;

    /// The image is its own patches.
    bool isPointwise() const {
        return window == Window{.dilation = window.dilation, .groups = window.groups, .channelsLast = true};
    }
    bool isDepthwise() const { return window.groups > 1 && weight[2] == 1; }
    /// Equal only for equal convolutions. Runs store it.
    std::string name() const;
};

struct ConvolutionMethod {
    enum class Kind { Patches, Depthwise, Library };

    Kind kind = Kind::Patches;
    std::string name = "patches";
    /// A library's. It takes weights as [filters, height, width, inputs of a group].
    const void* plan = nullptr;
    int64_t workspaceBytes = 0;
};

}  // namespace espalier::gpu
