// Works out how a table is to be forecast: its spacing, season and window, and what is known in advance.
#pragma once

#include "core/data/table/series/time_study.h"

namespace espalier {

/// As studyTime(), for the task forecast. Each of the study's rows becomes the first step of a forecast.
std::optional<TimeAdvice> studyForecast(const Table& table, const DataSpec& spec, const Rows& readable,
                                        std::optional<size_t> group, TableStudy& study);

}  // namespace espalier
