// Compares what an export computes with what the trained model does, on made-up samples.
#pragma once

#include "core/exchange/difference.h"
#include "core/exchange/onnx_in/onnx_file.h"
#include "core/model/model.h"

namespace espalier {

/// They lie where training's did. A table's have a missing number and an unknown category too.
Samples madeUpSamples(const Schema& schema);

/// Runs the graph on raw values, text included. Returns the largest difference, or throws if it is too large.
double checkOnnx(const Model& model, const onnx_in::OnnxFile& file);

}  // namespace espalier
