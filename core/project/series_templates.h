// The templates for forecasts of several steps, for recordings and for anomalies.
#pragma once

#include "core/project/templates.h"

namespace espalier::templates {

void multiStepForecaster(Project& project, const DataOutline& data);
void residual1d(Project& project, const DataOutline& data);
void recurrent(Project& project, const DataOutline& data);
void detectorOfAnomalies(Project& project, const DataOutline& data);
/// On the features that the last layer gives.
void appendDensityOfFeatures(Project& project, const DataOutline& data);

/// The linear part of the multi-step forecaster.
Diagram linearMultiStep(const Schema& schema);

}  // namespace espalier::templates
