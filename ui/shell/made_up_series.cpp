#include "ui/shell/made_up_series.h"

#include <numbers>

#include <fmt/ranges.h>

#include "core/base/random.h"
#include "core/data/io/writing.h"
#include "core/data/table/values/dates.h"

namespace espalier::ui {
namespace {

constexpr double kTurn = 2 * std::numbers::pi;
/// Of 2024, in days since 1970.
constexpr double kFirstMonday = 19'723;

}  // namespace

void makeSales(const Path& folder) {
    constexpr int kDays = 1096, kPlanned = 28;
    constexpr std::array kByWeekday{0.8, 0.85, 0.9, 0.95, 1.2, 1.45, 0.85};
    RandomSequence random(1);
    std::string text = "date,promotion,sales\n";
    double mood = 0;
    for (int day = 0, promoted = 0; day < kDays + kPlanned; ++day) {
        promoted = promoted > 0 ? promoted - 1 : random.uniform() < 0.07 ? 3 : 0;
        mood = 0.95 * mood + 2 * random.normal();
        const double usual =
            (200 + 0.06 * day + 30 * std::sin(kTurn * day / 365.25) + mood) * kByWeekday[day % 7];
        text += fmt::format(
            "{},{},{}\n", dateText(kFirstMonday + day), promoted > 0 ? "yes" : "no",
            day < kDays ? fmt::format("{:.0f}", usual + (promoted > 0 ? 70 : 0) + 8 * random.normal()) : "");
    }
    makeFolder(folder);
    writeFile(folder / "sales.csv", text);
}

void makeGestures(const Path& folder) {
    RandomSequence random(2);
    for (int kind = 0; const char* name : {"circle", "shake", "tap", "wave"}) {
        makeFolder(folder / name);
        for (int take = 1; take <= 40; ++take) {
            const int64_t steps = 40 + random.below(40);
            const double turns = 1 + random.uniform(), size = 0.6 + random.uniform(), tilt = random.normal(),
                         start = random.uniform();
            std::string text = "time,x,y,z\n";
            for (int64_t step = 0; step < steps; ++step) {
                const double done = static_cast<double>(step) / static_cast<double>(steps),
                             angle = kTurn * (turns * done + start);
                const double along = kind == 1   ? std::sin(4 * angle)
                                     : kind == 2 ? 0
                                                 : std::sin(angle),
                             across = kind == 0 ? std::cos(angle) : 0;
                const double knock =
                    kind == 2 ? 2 * std::exp(-std::pow((done - 0.2 - 0.6 * start) * 25, 2)) : 0;
                const std::array clean{along * std::cos(tilt) - across * std::sin(tilt),
                                       along * std::sin(tilt) + across * std::cos(tilt), knock};
                text += fmt::format("{:.2f}", static_cast<double>(step) / 50);
                for (const double value : clean)
                    text += fmt::format(",{:.3f}", size * value + 0.3 * random.normal());
                text += '\n';
            }
            writeFile(folder / name / fmt::format("take{}.csv", take), text);
        }
        ++kind;
    }
}

void makePumpLog(const Path& folder) {
    constexpr int kMinutes = 10'000;
    RandomSequence random(3);
    std::string text = "time,flow,pressure,current,temperature,vibration,fault\n";
    double load = 0, warmth = 0;
    for (int minute = 0; minute < kMinutes; ++minute) {
        const int phase = minute < 7000 ? -1 : minute % 1500;
        const bool leaks = phase >= 1200 && phase < 1320, rattles = phase >= 450 && phase < 560;
        load = 0.98 * load + 0.2 * random.normal();
        warmth += (load - warmth) / 60;
        const std::array values{120 + 8 * load + random.normal(),
                                4 + 0.3 * load - (leaks ? 0.35 : 0) + 0.08 * random.normal(),
                                11 + load + 0.15 * random.normal(), 58 + 4 * warmth + 0.2 * random.normal(),
                                2 + (rattles ? 0.5 : 0.15) * random.normal()};
        std::string time = dateText(kFirstMonday + minute / 1440.0);
        if (minute % 1440 == 0) time += " 00:00:00";
        text += fmt::format("{},{:.2f},{}\n", time, fmt::join(values, ","),
                            leaks     ? "leak"
                            : rattles ? "bearing"
                                      : "normal");
    }
    makeFolder(folder);
    writeFile(folder / "pump.csv", text);
}

}  // namespace espalier::ui
