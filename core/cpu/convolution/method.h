// The ways to compute a side of a channels-last convolution.
#pragma once

#include <functional>

#include "core/cpu/simd/simd.h"

namespace espalier::cpu {

struct ConvCall {
    /// The two sides that are given, in the order of op::ConvSide.
    const float* first;
    const float* second;
    /// The weight side is added to, and the others are written.
    float* out;
    float* workspace;
    int64_t begin, end;
    /// For the output side.
    Epilogue epilogue;
    bool hasPackedWeights;
};

struct ConvMethod {
    /// A call takes any range of these.
    int64_t units;
    int64_t workspaceFloats;
    std::function<void(const ConvCall&)> run;
};

/// Matrix products that read their windows straight from the image. It takes any convolution.
ConvMethod directMethod(op::ConvSide result, const Sliding& sliding);
/// For one filter on each channel.
ConvMethod depthwiseMethod(op::ConvSide result, const Sliding& sliding);
/// For the output and weight sides of a convolution that the compiler has marked.
ConvMethod winogradMethod(op::ConvSide result, const Sliding& sliding);

}  // namespace espalier::cpu
