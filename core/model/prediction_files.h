// Predictions as the bytes of a CSV or NumPy file.
#pragma once

#include "core/model/model.h"

namespace espalier {

/// The ids, `prediction`, and a column p_CLASS for each class.
std::string predictionsCsv(const Predictions& predictions, const Samples& samples, const Model& model);
/// The ids, and a column NAME_0, NAME_1, ... for each value of a sample.
std::string valuesCsv(const Predictions& values, const Samples& samples, const std::string& name);

std::string npyBytes(const Array& array);
/// In doubles, if they need them.
std::string npyOfPredictions(const Predictions& predictions);

}  // namespace espalier
