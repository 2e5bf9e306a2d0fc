// Fits what tells a picture like those of training from one unlike any of them.
#pragma once

#include "core/data/dataset.h"
#include "core/model/model.h"

namespace espalier {

bool takesFamiliarity(const Model& model, const Split& split);

/// Groups of training pictures give the centres, and other pictures the limit. None if the network gives no
/// numbers.
std::optional<Familiarity> fitFamiliarity(const Model& model, const Dataset& dataset, const Device& device);

}  // namespace espalier
