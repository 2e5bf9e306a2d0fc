// Does one convolution of random numbers by a fast method and by the plain one, and compares them on the
// device.
#pragma once

#include "gpu/backend/device_store.h"

namespace espalier::gpu {

class MethodTrial {
public:
    MethodTrial(Kernel kernel, Precision precision, ConvolutionMethod method, const LoweringLimits& limits);

    Convolution convolution() const { return {plan_.kernels.front(), plan_.precision}; }
    const ConvolutionMethod& method() const { return method_; }

    /// Their addresses hold until the store next grows.
    std::vector<Command> commands(DeviceStore& store) const;
    bool passes(DeviceStore& store) const;

private:
    /// Also sets how much workspace they need.
    std::vector<Command> commandsAt(std::byte* arena, std::byte* workspace, int64_t& workspaceBytes) const;

    Plan plan_;
    ConvolutionMethod method_;
    LoweringLimits limits_;
};

}  // namespace espalier::gpu
