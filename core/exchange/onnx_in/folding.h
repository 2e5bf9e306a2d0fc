// Works out on the spot what does not depend on the model's inputs: shape arithmetic, masks, rearranged
// weights.
#pragma once

#include "core/exchange/onnx_in/call.h"

namespace espalier::onnx_in {

/// Some operators are known only here, and so are imported only on constants.
bool canFold(const std::string& type);
/// None if the result depends on the model's inputs, or is left to layers.
std::optional<Operand> folded(const Call& call);

Known broadcasted(const Known& values, const Shape& shape);
/// Those at these places along an axis.
Known gathered(const Known& values, int64_t axis, const Integers& places);
Known transposed(const Known& values, const Integers& order);
Known joined(const Operands& parts, int64_t axis);

}  // namespace espalier::onnx_in
