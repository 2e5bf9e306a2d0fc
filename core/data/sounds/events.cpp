#include "core/data/sounds/events.h"

#include <algorithm>
#include <numeric>

namespace espalier {
namespace {

/// In decibels, about each frame's own mean.
Numbers levelsOf(const Sound& sound, int64_t frame) {
    Numbers levels;
    for (std::span rest(sound.steps); !rest.empty();) {
        const std::span some = rest.first(std::min<size_t>(rest.size(), frame));
        const auto count = static_cast<double>(some.size());
        const double mean = std::reduce(some.begin(), some.end(), 0.0) / count;
        levels.push_back(
            10 * std::log10(std::max(
                     1e-12,
                     std::inner_product(some.begin(), some.end(), some.begin(), 0.0) / count - mean * mean)));
        rest = rest.subspan(some.size());
    }
    return levels;
}

double thresholdFor(Numbers levels) {
    constexpr double kLeastContrast = 15, kAboveBackground = 8, kFaintest = 60;
    std::ranges::sort(levels);
    const double background = levels[levels.size() / 10];
    return levels.back() - background < kLeastContrast
               ? -HUGE_VAL
               : std::max(background + kAboveBackground, levels.back() - kFaintest);
}

}  // namespace

bool isSilent(const Sound& sound) {
    // Less than one step of 16 bits.
    return sound.steps.empty() || std::ranges::max(sound.steps) - std::ranges::min(sound.steps) < 3e-5F;
}

Stretch loudestStretch(const Sound& sound, int64_t most) {
    const int64_t count = std::ssize(sound.steps);
    if (count <= most) return {0, count};
    const auto energyAt = [&](int64_t step) {
        return static_cast<double>(sound.steps[step]) * sound.steps[step];
    };
    Numbers gains{0};
    for (int64_t first = 1; first + most <= count; ++first)
        gains.push_back(gains.back() + energyAt(first + most - 1) - energyAt(first - 1));
    // Of the starts that hold nearly all of a short sound, the middle one centres it.
    double opening = 0;
    for (int64_t step = 0; step < most; ++step) opening += energyAt(step);
    const auto best = std::ranges::max_element(gains);
    const auto isWorse = [least = *best - 0.005 * (*best + opening)](double gain) { return gain < least; };
    const int64_t first = (std::find_if(std::make_reverse_iterator(best), gains.rend(), isWorse).base() -
                           gains.begin() + (std::find_if(best, gains.end(), isWorse) - gains.begin() - 1)) /
                          2;
    return {first, first + most};
}

std::vector<Stretch> eventsIn(const Sound& sound, int64_t most) {
    // In hundredths of a second.
    constexpr int64_t kLongestPause = 20, kShortest = 4, kMargin = 3;
    if (isSilent(sound)) return {};
    const int64_t count = std::ssize(sound.steps), frame = std::max<int64_t>(1, sound.rate / 100);
    const Numbers levels = levelsOf(sound, frame);
    const double threshold = thresholdFor(levels);
    std::vector<Stretch> loud, events;
    for (int64_t index = 0; index < std::ssize(levels); ++index) {
        if (levels[index] < threshold) continue;
        if (loud.empty() || index - loud.back().end > kLongestPause) loud.push_back({index, index});
        loud.back().end = index + 1;
    }
    if (std::ranges::any_of(loud, [](const Stretch& one) { return one.end - one.first >= kShortest; }))
        std::erase_if(loud, [](const Stretch& one) { return one.end - one.first < kShortest; });
    for (const Stretch& one : loud) {
        const int64_t first = std::max<int64_t>(0, (one.first - kMargin) * frame),
                      length = std::min(count, (one.end + kMargin) * frame) - first,
                      pieces = divideUp(length, most);
        // One that is a little too long is still one event.
        if (pieces == 2) {
            const Stretch core = loudestStretch(partOf(sound, {first, first + length}), most);
            events.push_back({first + core.first, first + core.end});
            continue;
        }
        for (int64_t piece = 0; piece < pieces; ++piece)
            events.push_back({first + length * piece / pieces, first + length * (piece + 1) / pieces});
    }
    return events;
}

std::vector<Stretch> piecesOf(const Sound& sound, int64_t most) {
    std::vector<Stretch> pieces;
    for (int64_t first = 0; first < std::ssize(sound.steps); first += most) {
        const int64_t end = std::min(first + most, std::ssize(sound.steps));
        pieces.push_back({std::max<int64_t>(0, end - most), end});
    }
    return pieces;
}

Sound partOf(const Sound& sound, Stretch stretch) {
    return {{sound.steps.begin() + stretch.first, sound.steps.begin() + stretch.end}, sound.rate};
}

}  // namespace espalier
