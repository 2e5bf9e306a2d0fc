// Fits what a trained model needs in order to say how sure it is, and to decide by costs.
#pragma once

#include "core/data/dataset.h"
#include "core/model/model.h"

namespace espalier {

/// Whether calibrate() would have anything to do.
bool needsCalibration(const Model& model, const Split& split);

/// Replaces its calibration, and a threshold that follows from costs. The same weights and data give the same
/// bits.
void calibrate(Model& model, const Dataset& dataset, const Device& device);

}  // namespace espalier
