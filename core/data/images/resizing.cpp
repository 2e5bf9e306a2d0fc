#include "core/data/images/resizing.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace espalier {
namespace {

/// The pixels along one axis that make up one of the result's, with weights that add up to 1.
struct Taps {
    int first = 0;
    std::vector<float> weights;

    int end() const { return first + static_cast<int>(weights.size()); }
};

/// A triangle as wide as two pixels of the coarser side.
std::vector<Taps> tapsFor(int from, int64_t to) {
    const double step = from / static_cast<double>(to);
    const double reach = std::max(step, 1.0);
    std::vector<Taps> all(to);
    for (int64_t index = 0; index < to; ++index) {
        const double centre = (static_cast<double>(index) + 0.5) * step;
        Taps& taps = all[index];
        taps.first = std::max(0, static_cast<int>(std::lround(centre - reach)));
        float total = 0;
        for (int pixel = taps.first; pixel < std::min(from, static_cast<int>(std::lround(centre + reach)));
             ++pixel)
            total += taps.weights.emplace_back(
                static_cast<float>(std::max(0.0, 1 - std::abs(pixel + 0.5 - centre) / reach)));
        for (float& weight : taps.weights) weight /= total;
    }
    return all;
}

}  // namespace

const std::vector<float>& resized(const RowSource& source, int64_t height, int64_t width) {
    const std::vector<Taps> down = tapsFor(source.height, height);
    const std::vector<Taps> across = tapsFor(source.width, width);
    thread_local std::vector<float> result;
    result.assign(height * width * kLanes, 0);
    std::vector<float> narrow(width * kLanes);
    std::vector<float> wide(source.width * kLanes);
    for (int row = 0, firstOpen = 0; row < source.height; ++row) {
        source.read(row, wide);
        for (int64_t column = 0; column < width; ++column) {
            std::array<float, kLanes> sum{};
            const float* pixel = &wide[across[column].first * kLanes];
            for (const float weight : across[column].weights) {
                for (int64_t lane = 0; lane < kLanes; ++lane) sum[lane] += weight * *pixel++;
            }
            std::ranges::copy(sum, &narrow[column * kLanes]);
        }
        while (firstOpen < height && down[firstOpen].end() <= row) ++firstOpen;
        for (int64_t target = firstOpen; target < height && down[target].first <= row; ++target) {
            const float weight = down[target].weights[row - down[target].first];
            float* const line = &result[target * narrow.size()];
            std::transform(narrow.begin(), narrow.end(), line, line,
                           [weight](float value, float sum) { return sum + weight * value; });
        }
    }
    return result;
}

}  // namespace espalier
