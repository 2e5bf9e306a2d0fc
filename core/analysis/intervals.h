// Prediction intervals by split conformal prediction, with a width that follows the noise.
#pragma once

#include "core/data/dataset.h"
#include "core/model/model.h"

namespace espalier {

/// A small network learns the size of the errors on training samples. The validation samples then tell how
/// many times that size an interval must reach. None if the errors are not all numbers.
std::optional<Intervals> fitIntervals(const Model& model, const Dataset& dataset, const Device& device);

}  // namespace espalier
