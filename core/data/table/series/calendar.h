// Steps of time as people count them. Moments and steps are in days.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "core/base/types.h"
#include "core/inputs/timetable.h"

namespace espalier {

/// "1 hour", "15 minutes", "3 months"
std::string stepText(double days);
/// A horizon that people commonly want, for a series with this step and this many rows.
int64_t usualHorizonOf(double step, int64_t rows);
/// None unless the moments keep to some times of each week or day, and skip the others.
std::optional<Timetable> findTimetable(std::span<const double> moments, double step);
/// The moments that follow those of a series. They keep to its timetable, or to its days of the month.
Numbers momentsAfter(std::span<const double> moments, double step, const std::optional<Timetable>& timetable,
                     int64_t count);

/// In the small hours of a Sunday in spring or autumn.
bool mayBeClockChange(double moment);
constexpr const char* kClockAdvice = "Save the times in UTC, or with their offsets, as in 02:00+01:00.";

}  // namespace espalier
