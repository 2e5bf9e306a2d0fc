// How each ONNX operator becomes layers.
#pragma once

#include "core/exchange/onnx_in/network_builder.h"
#include "core/layers/layer.h"

namespace espalier::onnx_in {

/// It may give fewer results than the operator has outputs. Throws for what it cannot express.
using Translation = std::function<OnnxValues(const Call&, NetworkBuilder&)>;
using Translations = std::map<std::string, Translation>;

// One for each file.
Translations arithmeticOperators();
Translations shapeOperators();
Translations slidingOperators();
Translations learnedOperators();
Translations preprocessingOperators();

/// Zeros, or as a pad layer's mode says. There is a number for each axis, and a negative one cuts.
OnnxValue padded(NetworkBuilder& builder, OnnxValue x, const Integers& before, const Integers& after,
                 const std::string& mode);

}  // namespace espalier::onnx_in
