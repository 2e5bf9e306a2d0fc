#include "core/tasks/statistics.h"

#include <algorithm>
#include <map>
#include <unordered_map>

namespace espalier {
/// By Fisher's series, which is within 1% from three degrees on.
double studentQuantile(double degrees) {
    if (degrees < 3) return degrees < 2 ? 12.706 : 4.303;
    return kDeviations + (2.3723 + (2.8225 + 2.5558 / degrees) / degrees) / degrees;
}

Mean::Mean(std::span<const double> values, std::span<const int32_t> labels, std::span<const int32_t> groups) {
    struct Stratum {
        double count = 0, mean = 0, squares = 0;
    };
    std::map<int32_t, Stratum> strata;
    for (size_t position = 0; position < values.size(); ++position) {
        Stratum& own = strata[labels.empty() ? 0 : labels[position]];
        const double step = values[position] - own.mean;
        own.mean += step / ++own.count;
        own.squares += step * (values[position] - own.mean);
    }
    const auto count = static_cast<double>(strata.size());
    double inverses = 0;
    for (const auto& [label, own] : strata) {
        value += own.mean / count;
        // One sample shows no spread, so it is taken to be as large as the value.
        variance += (own.count > 1 ? own.squares / (own.count - 1) : own.mean * own.mean) / own.count /
                    (count * count);
        inverses += 1 / own.count;
    }
    samples = count * count / inverses;

    // Each group's pull on the mean is one draw, as it is when whole groups are resampled.
    std::unordered_map<int64_t, double> pulls;
    for (size_t index = 0; index < groups.size(); ++index) {
        const Stratum& own = strata[labels.empty() ? 0 : labels[index]];
        pulls[groups[index] < 0 ? ~static_cast<int64_t>(index) : groups[index]] +=
            (values[index] - own.mean) / own.count / count;
    }
    if (pulls.size() < 2 || pulls.size() == values.size()) return;
    const auto draws = static_cast<double>(pulls.size());
    double grouped = 0;
    for (const auto& [group, pull] : pulls) grouped += pull * pull * draws / (draws - 1);
    samples = variance > 0 ? samples * variance / std::max(variance, grouped) : std::min(samples, draws);
    if (variance > 0) deviations = studentQuantile(draws - 1);
    variance = std::max(variance, grouped);
}

/// Wilson's interval, which stays honest at 100%.
Estimate accuracyOf(std::span<const double> errors, std::span<const int32_t> labels,
                    std::span<const int32_t> groups) {
    const Mean wrong(errors, labels, groups);
    const double right = std::clamp(1 - wrong.value, 0.0, 1.0),
                 pull = wrong.deviations * wrong.deviations / wrong.samples;
    const double middle = (right + pull / 2) / (1 + pull);
    const double reach = std::sqrt(pull * right * (1 - right) + pull * pull / 4) / (1 + pull);
    return {right, std::max(0.0, middle - reach), std::min(1.0, middle + reach)};
}

/// The mean of squares is skewed, so the interval is taken on its logarithm.
Estimate rmseOf(std::span<const double> errors, std::span<const int32_t> groups) {
    const Mean squares(errors, {}, groups);
    const double rmse = std::sqrt(squares.value);
    const double factor = rmse > 0 ? std::exp(squares.margin() / squares.value / 2) : 1;
    return {rmse, rmse / factor, rmse * factor};
}

}  // namespace espalier
