// A model's ports as the inputs of an ONNX graph, with the nodes that convert their raw values.
#pragma once

#include "core/exchange/onnx_out/onnx_builder.h"
#include "core/inputs/input.h"

namespace espalier {

/// Columns that are all numbers come as one matrix. Otherwise each port is an input of its own.
bool shareOnnxInput(const std::vector<InputPort>& ports);

/// The names of its ONNX inputs. They are promised, so claim them before any node takes one.
Names claimOnnxInputs(OnnxBuilder& builder, const InputSchema& input, bool isOnlyInput);
/// Returns the ONNX value for each of the input's feeds.
std::map<std::string, std::string> addOnnxInputs(OnnxBuilder& builder, const InputSchema& input,
                                                 const Names& names);

}  // namespace espalier
