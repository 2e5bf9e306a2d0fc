// A convolution in cuDNN's terms. Describing one needs no GPU.
#pragma once

#include "gpu/cudnn/descriptor.h"
#include "gpu/lowering/convolution.h"

namespace espalier::gpu {

/// Throws a DeviceError if cuDNN finds it unsound.
Descriptor operationOf(const Convolution& convolution);
/// The addresses with which to run its plan. `sides` is by op::ConvSide.
Descriptor variantPackOf(const std::array<void*, 3>& sides, void* workspace);

}  // namespace espalier::gpu
