// Sets the limit of an anomaly model, and judges it beside principal components.
#pragma once

#include "core/analysis/verdict.h"

namespace espalier {

/// On the normal samples that training did not see, for the project's rate of false alarms.
std::optional<Alarm> fitAlarm(const Model& model, const Dataset& dataset, const Device& device);

/// `held` are the network's outcomes on some of `samples`.
Verdict verdictOnAnomalies(const OwnOutcomes& outcomes, const Model& model, const Dataset& dataset,
                           const Samples& samples, const Device& device);

}  // namespace espalier
