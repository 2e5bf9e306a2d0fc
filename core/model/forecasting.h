// Continues each series of some data past its end.
#pragma once

#include "core/model/model.h"

namespace espalier {

struct SeriesForecast {
    /// Empty if it is the only one.
    std::string name;
    /// Each has an entry for each step. There are no moments without dates, and no ends without intervals.
    Numbers moments, values, low, high;
};

struct Forecasts {
    std::vector<SeriesForecast> series;
    std::vector<Problem> notes;
};

/// Whether it reads windows of one series of numbers.
bool canForecast(const Schema& schema);
/// How many steps it was trained to give.
int64_t horizonOf(const Schema& schema);

/// The rows that the model's project excludes are left out, if the data is its own.
Samples samplesToContinue(const Model& model, const Path& data, const OnProgress& onProgress = {});
/// Past the model's horizon, it builds on its own forecasts.
Forecasts forecastBeyond(const Model& model, const Samples& samples, int64_t steps, const Device& device);
/// The time, any series column, prediction, low and high.
std::string forecastsCsv(const Forecasts& forecasts, const Schema& schema);

}  // namespace espalier
