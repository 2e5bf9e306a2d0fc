// Writes the operations of a prediction program as ONNX nodes.
#pragma once

#include "core/exchange/onnx_out/onnx_builder.h"
#include "core/model/model.h"

namespace espalier {

/// `feeds` gives the ONNX value for each of the program's inputs. Returns the value of `output`.
/// Throws, naming the layer, if ONNX cannot express an operation.
std::string writeOnnxNodes(OnnxBuilder& builder, const Model& model, Tensor output,
                           const std::map<std::string, std::string>& feeds);

}  // namespace espalier
