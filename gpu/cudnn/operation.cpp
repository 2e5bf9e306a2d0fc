#include "gpu/cudnn/operation.h"

namespace espalier::gpu {
namespace {

/// By op::ConvSide.
constexpr std::array<int64_t, 3> kTensorIds{1, 2, 3};
/// In bytes. It is all that cuDNN's kernels ask for, and every buffer has more.
constexpr int64_t kTensorAlignment = 16;

struct OperationNames {
    cudnnBackendDescriptorType_t type;
    std::array<Descriptor::Name, 3> sides;
    Descriptor::Name window, alpha, beta;
};

/// By the side that is the result.
constexpr std::array<OperationNames, 3> kOperations{{
    {CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR,
     {CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DX, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_W,
      CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DY},
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_CONV_DESC,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_ALPHA,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_BETA},
    {CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR,
     {CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_X, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DW,
      CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DY},
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_CONV_DESC,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_ALPHA,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_BETA},
    {CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR,
     {CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X, CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W,
      CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y},
     CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC,
     CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA,
     CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_BETA},
}};

cudnnDataType_t dataTypeOf(DType type) {
    return type == DType::Bf16  ? CUDNN_DATA_BFLOAT16
           : type == DType::F16 ? CUDNN_DATA_HALF
                                : CUDNN_DATA_FLOAT;
}

/// cuDNN lists the axes with channels second, wherever they lie.
Descriptor tensorOf(const Shape& channelsLast, DType type, int64_t id) {
    const Axes listed{0, 3, 1, 2};
    return Descriptor(CUDNN_BACKEND_TENSOR_DESCRIPTOR)
        .set(CUDNN_ATTR_TENSOR_DATA_TYPE, CUDNN_TYPE_DATA_TYPE, dataTypeOf(type))
        .set(CUDNN_ATTR_TENSOR_DIMENSIONS, permuted(channelsLast, listed))
        .set(CUDNN_ATTR_TENSOR_STRIDES, permuted(denseStrides(channelsLast), listed))
        .set(CUDNN_ATTR_TENSOR_UNIQUE_ID, CUDNN_TYPE_INT64, id)
        .set(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, CUDNN_TYPE_INT64, kTensorAlignment)
        .finalize();
}

/// The number of groups follows from the tensors' channels.
Descriptor windowOf(const Window& window) {
    return Descriptor(CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR)
        .set(CUDNN_ATTR_CONVOLUTION_COMP_TYPE, CUDNN_TYPE_DATA_TYPE, CUDNN_DATA_FLOAT)
        .set(CUDNN_ATTR_CONVOLUTION_CONV_MODE, CUDNN_TYPE_CONVOLUTION_MODE, CUDNN_CROSS_CORRELATION)
        .set(CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, CUDNN_TYPE_INT64, int64_t{2})
        .set(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, window.padBefore)
        .set(CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, window.padAfter)
        .set(CUDNN_ATTR_CONVOLUTION_DILATIONS, window.dilation)
        .set(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, window.stride)
        .finalize();
}

}  // namespace

Descriptor operationOf(const Convolution& convolution) {
    const OperationNames& names = kOperations[static_cast<size_t>(convolution.result)];
    const std::array shapes{convolution.image, permuted(convolution.weight, Axes{3, 0, 1, 2}),
                            convolution.output};
    Descriptor operation(names.type);
    for (size_t side = 0; side < shapes.size(); ++side)
        operation.set(names.sides[side],
                      tensorOf(shapes[side], operandTypeOf(convolution.precision), kTensorIds[side]));
    return operation.set(names.window, windowOf(convolution.window))
        .set(names.alpha, CUDNN_TYPE_FLOAT, 1.F)
        .set(names.beta, CUDNN_TYPE_FLOAT, 0.F)
        .finalize();
}

Descriptor variantPackOf(const std::array<void*, 3>& sides, void* workspace) {
    return Descriptor(CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR)
        .set(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, CUDNN_TYPE_VOID_PTR, std::ssize(sides),
             static_cast<const void*>(sides.data()))
        .set(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, kTensorIds)
        .set(CUDNN_ATTR_VARIANT_PACK_WORKSPACE, CUDNN_TYPE_VOID_PTR, workspace)
        .finalize();
}

}  // namespace espalier::gpu
