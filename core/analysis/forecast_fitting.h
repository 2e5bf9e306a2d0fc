// What is fitted to a forecaster once it is trained.
#pragma once

#include "core/data/dataset.h"
#include "core/model/model.h"

namespace espalier {

/// Falls back on the last value unless the network has clearly beaten it, and then sets the band on the
/// validation samples.
void calibrateForecast(Model& model, const Dataset& dataset, const Device& device);
/// The band alone. None if the samples are too few.
std::optional<Intervals> fitBand(const Model& model, const Dataset& dataset, const Device& device);

/// The same network, trained anew on all the data for as many epochs. It keeps the model's band.
Model refitted(const Model& model, const Dataset& dataset, int64_t epochs, const Device& device,
               const OnProgress& onProgress = {});

}  // namespace espalier
