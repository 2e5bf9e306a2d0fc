// A classifier's graph may give labels beside its probabilities, as scikit-learn's do. Layers give only the
// probabilities, and the labels become the model's classes.
#pragma once

#include "core/exchange/onnx_in/onnx_file.h"
#include "core/model/model.h"

namespace espalier::onnx_in {

/// Removes the outputs that are labels, and what only they need, unless there are no others. Returns the
/// names of the classes if the first output that is left holds their probabilities.
Names removeLabels(OnnxFile& file);

/// Makes a classifier of a translated model whose output is a probability for each of these classes.
void setClasses(Model& model, const Names& classes);

}  // namespace espalier::onnx_in
