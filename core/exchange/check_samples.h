// Samples on which an export is checked, both as the model takes them and as raw values. None goes into a
// file.
#pragma once

#include "core/data/dataset.h"
#include "core/exchange/onnx_in/onnx_file.h"
#include "core/model/model.h"

namespace espalier {

struct CheckSamples {
    Samples samples;
    /// For each input of an ONNX export.
    std::vector<onnx_in::ConstantTensor> raw;
    /// Some raw values change as an export takes them in floats, which no export can help.
    bool areRounded = false;
};

/// They lie where training's did. A table's have a missing number and an unknown category too.
Samples madeUpSamples(const Schema& schema);
CheckSamples madeUpCheckSamples(const Schema& schema);
/// Some of the validation set, from their cells or pixels.
CheckSamples realCheckSamples(const Model& model, const Dataset& dataset);

}  // namespace espalier
