// Made-up series and recordings.
#pragma once

#include <numbers>

#include "core/base/random.h"
#include "core/data/table/values/dates.h"
#include "tests/support/support.h"

namespace espalier::test {

inline std::string linesOf(const std::string& header, int count,
                           const std::function<std::string(int)>& line) {
    std::string text = header + '\n';
    for (int index = 0; index < count; ++index) text += line(index) + '\n';
    return text;
}

inline double noiseAt(int index) { return RandomSequence(mix(7, index)).normal(); }
inline double weeklyAt(int day) { return 100 + 0.2 * day + 10 * std::sin(day * 2 * std::numbers::pi / 7); }
inline std::string dayText(int day) { return dateText(19'000 + day); }
inline std::string weeklyLine(int day) {
    return fmt::format("{},{:.2f}", dateText(19'000 + day), weeklyAt(day) + noiseAt(day));
}
inline std::string hourText(int hour) { return fmt::format("{} {:02}:00", dayText(hour / 24), hour % 24); }

/// Slow or quick waves on the first channel, and noise on the second.
inline std::array<double, 2> stepOf(int take, int step) {
    return {std::sin(step * (take % 2 == 0 ? 0.3 : 1.2) + take), noiseAt(100 * take + step)};
}
inline int stepsOf(int take) { return 16 + take % 9; }
inline std::string moveOf(int take) { return take % 2 == 0 ? "slow" : "quick"; }

inline std::string recordingLines(int take, const std::string& before = {}) {
    std::string text;
    for (int step = 0; step < stepsOf(take); ++step)
        text += fmt::format("{}{:.3f}\n", before, fmt::join(stepOf(take, step), ","));
    return text;
}

inline void writeMoves(const Scratch& scratch, const std::string& folder, int count) {
    for (int take = 0; take < count; ++take)
        scratch.write(fmt::format("{}/{}/{}.csv", folder, moveOf(take), take),
                      "wave,hiss\n" + recordingLines(take));
}

}  // namespace espalier::test
