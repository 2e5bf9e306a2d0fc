// Works out on the spot what does not depend on the model's inputs: shape arithmetic, masks, rearranged
// weights.
#pragma once

#include "core/exchange/onnx_in/call.h"

namespace espalier::onnx_in {

/// Some operators are known only here, and so are imported only on constants.
bool canFold(const std::string& type);
/// None if the result depends on the model's inputs, or is left to layers.
std::optional<OnnxValue> folded(const Call& call);

ConstantTensor broadcasted(const ConstantTensor& values, const Shape& shape);
/// Those at these indices along an axis.
ConstantTensor gathered(const ConstantTensor& values, int64_t axis, const Integers& indices);
ConstantTensor transposed(const ConstantTensor& values, const Integers& order);
ConstantTensor joined(const OnnxValues& parts, int64_t axis);

}  // namespace espalier::onnx_in
