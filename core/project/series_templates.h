// The templates for forecasts of several steps, for recordings and for anomalies.
#pragma once

#include "core/project/templates.h"

namespace espalier::templates {

/// About `steps` steps, in no more than `epochs` epochs. Few samples are drawn several times in each.
void setSteps(Project& project, const DataOutline& data, int64_t batch, int64_t steps, int64_t epochs);
/// Makes the last layer the score.
void finishForAnomalies(Project& project, const DataOutline& data, int64_t steps = 1500);

void finishForRecordings(Project& project, const DataOutline& data);

void multiStepForecaster(Project& project, const DataOutline& data);
void residual1d(Project& project, const DataOutline& data);
void recurrent(Project& project, const DataOutline& data);
void detectorOfAnomalies(Project& project, const DataOutline& data);
/// On the features that the last layer gives.
void appendDensityOfFeatures(Project& project, const DataOutline& data);

/// The linear part of the multi-step forecaster.
Diagram linearMultiStep(const Schema& schema);

}  // namespace espalier::templates
