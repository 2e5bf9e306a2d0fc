#include "core/inputs/timetable.h"

#include <algorithm>
#include <cmath>

#include "core/base/error.h"

namespace espalier {
namespace {

int64_t flooredQuotient(int64_t a, int64_t b) { return a / b - (a % b < 0 ? 1 : 0); }

}  // namespace

int64_t Timetable::openSlots() const {
    int64_t count = 0;
    for (size_t index = 0; index < stretches.size(); index += 2)
        count += stretches[index + 1] - stretches[index];
    return count;
}

int64_t Timetable::indexOf(double moment) const {
    const int64_t slot = std::llround((moment - phase) / unit), rounds = flooredQuotient(slot, period);
    int64_t before = rounds * openSlots();
    for (size_t index = 0; index < stretches.size(); index += 2)
        before +=
            std::clamp(slot - rounds * period, stretches[index], stretches[index + 1]) - stretches[index];
    return before;
}

double Timetable::momentAt(int64_t index) const {
    const int64_t rounds = flooredQuotient(index, openSlots());
    int64_t rest = index - rounds * openSlots();
    size_t first = 0;
    for (; rest >= stretches[first + 1] - stretches[first]; first += 2)
        rest -= stretches[first + 1] - stretches[first];
    return phase + unit * static_cast<double>(rounds * period + stretches[first] + rest);
}

Json timetableJson(const Timetable& timetable) {
    return {{"unit", timetable.unit},
            {"phase", timetable.phase},
            {"period", timetable.period},
            {"open", timetable.stretches}};
}

Timetable readTimetable(const Json& json) {
    constexpr int64_t kMostSlots = int64_t{1} << 32;
    const Timetable read{json.at("unit"), json.at("phase"), json.at("period"), json.at("open")};
    if (read.unit < 1e-9 || read.period > kMostSlots || read.stretches.empty() ||
        read.stretches.size() % 2 != 0 || read.stretches.front() < 0 || read.stretches.back() > read.period ||
        std::ranges::adjacent_find(read.stretches, std::greater_equal()) != read.stretches.end())
        throw Error("its timetable is damaged.");
    return read;
}

}  // namespace espalier
