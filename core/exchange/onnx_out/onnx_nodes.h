// Writes the operations of a prediction program as ONNX nodes.
#pragma once

#include "core/exchange/onnx_out/onnx_builder.h"
#include "core/model/model.h"

namespace espalier {

/// `feeds` gives the ONNX value for each of the program's inputs. Returns the value of each output.
/// Throws, naming the layer, if ONNX cannot express an operation.
Names writeOnnxNodes(OnnxBuilder& builder, const Model& model, const std::vector<Tensor>& outputs,
                     const std::map<std::string, std::string>& feeds);

}  // namespace espalier
