// The times of each week or day at which a series has rows, such as working hours. Moments are in days.
#pragma once

#include <cstdint>

#include "core/base/json.h"
#include "core/base/types.h"

namespace espalier {

struct Timetable {
    /// A slot lies `unit` after the one before it, and slot 0 at `phase`. They come round after `period`
    /// slots.
    double unit = 1, phase = 0;
    int64_t period = 7;
    /// The first slot and the end of each open stretch of the period, in turn.
    Integers stretches;

    int64_t openSlots() const;
    /// How many open slots lie before the one that is nearest to the moment.
    int64_t indexOf(double moment) const;
    double momentAt(int64_t index) const;
    /// The index of the first open slot after the one that is nearest to the moment.
    int64_t indexAfter(double moment) const { return indexOf(moment + unit); }

    bool operator==(const Timetable&) const = default;
};

Json timetableJson(const Timetable& timetable);
Timetable readTimetable(const Json& json);

}  // namespace espalier
