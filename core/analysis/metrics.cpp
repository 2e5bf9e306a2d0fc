#include "core/analysis/metrics.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <unordered_map>

#include <fmt/ranges.h>

#include "core/layers/wording.h"

namespace espalier {
namespace {

constexpr double kUndefined = std::numeric_limits<double>::quiet_NaN();

double ratio(double part, double whole) { return whole > 0 ? part / whole : kUndefined; }

/// The 97.5% quantile of Student's t, by Fisher's series, which is within 1% from three degrees on.
double studentQuantile(double degrees) {
    if (degrees < 3) return degrees < 2 ? 12.706 : 4.303;
    return kDeviations + (2.3723 + (2.8225 + 2.5558 / degrees) / degrees) / degrees;
}

}  // namespace

Mean::Mean(std::span<const double> values, std::span<const int32_t> labels, std::span<const int32_t> groups) {
    struct Stratum {
        double count = 0, mean = 0, squares = 0;
    };
    std::map<int32_t, Stratum> strata;
    for (size_t place = 0; place < values.size(); ++place) {
        Stratum& own = strata[labels.empty() ? 0 : labels[place]];
        const double step = values[place] - own.mean;
        own.mean += step / ++own.count;
        own.squares += step * (values[place] - own.mean);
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

std::vector<TargetFigures> figuresByTarget(const Outcomes& outcomes) {
    std::vector<TargetFigures> figures;
    for (int64_t target = 0; target < outcomes.width && !outcomes.truth.empty(); ++target) {
        Numbers squares, sizes;
        for (size_t index = target; index < outcomes.truth.size(); index += outcomes.width) {
            sizes.push_back(std::abs(outcomes.predicted[index] - outcomes.truth[index]));
            squares.push_back(sizes.back() * sizes.back());
        }
        figures.push_back({rmseOf(squares, outcomes.groups), Mean(sizes).value,
                           1 - ratio(outcomes.misses[target], outcomes.spreads[target])});
    }
    return figures;
}

double rSquaredOf(const Outcomes& outcomes) {
    if (outcomes.width > Outcomes::kWidestKept)
        return 1 - ratio(std::reduce(outcomes.misses.begin(), outcomes.misses.end()),
                         std::reduce(outcomes.spreads.begin(), outcomes.spreads.end()));
    double total = 0, varying = 0;
    for (size_t place = 0; place < outcomes.spreads.size(); ++place) {
        if (outcomes.spreads[place] == 0) continue;
        total += 1 - outcomes.misses[place] / outcomes.spreads[place];
        ++varying;
    }
    return ratio(total, varying);
}

Confusion confusionOf(const Outcomes& outcomes) {
    Confusion counts;
    for (size_t place = 0; place < outcomes.labels.size(); ++place)
        ++counts[{outcomes.labels[place], outcomes.chosen[place]}];
    return counts;
}

std::vector<ClassFigures> figuresByClass(const Outcomes& outcomes) {
    std::vector<double> right(outcomes.width), chosen(outcomes.width);
    std::vector<ClassFigures> figures(outcomes.width);
    for (size_t place = 0; place < outcomes.labels.size(); ++place) {
        ++figures[outcomes.labels[place]].samples;
        ++chosen[outcomes.chosen[place]];
        right[outcomes.labels[place]] += 1 - outcomes.errors[place];
    }
    for (size_t label = 0; label < figures.size(); ++label) {
        figures[label].precision = ratio(right[label], chosen[label]);
        figures[label].recall = ratio(right[label], static_cast<double>(figures[label].samples));
    }
    return figures;
}

Ranking rankingOf(const Outcomes& outcomes, int32_t label) {
    const auto positives = static_cast<double>(std::ranges::count(outcomes.labels, label));
    const double negatives = static_cast<double>(outcomes.labels.size()) - positives;
    if (outcomes.predicted.empty() || positives == 0 || negatives == 0) return {{}, kUndefined, kUndefined};
    std::vector<std::pair<double, bool>> ranked(outcomes.labels.size());
    for (size_t place = 0; place < ranked.size(); ++place)
        ranked[place] = {outcomes.predicted[place * outcomes.width + label], outcomes.labels[place] == label};
    std::ranges::sort(ranked, std::greater());
    Ranking ranking{{{1, 0, 0, 1}}, 0, 0};
    double found = 0, mistaken = 0;
    for (size_t place = 0; place < ranked.size(); ++place) {
        ++(ranked[place].second ? found : mistaken);
        if (place + 1 < ranked.size() && ranked[place + 1].first == ranked[place].first) continue;
        const Ranking::Point last = ranking.points.back();
        const Ranking::Point next{ranked[place].first, mistaken / negatives, found / positives,
                                  found / (found + mistaken)};
        ranking.rocArea +=
            (next.falsePositiveRate - last.falsePositiveRate) * (next.recall + last.recall) / 2;
        ranking.averagePrecision += (next.recall - last.recall) * next.precision;
        ranking.points.push_back(next);
    }
    return ranking;
}

double balancedThreshold(const Outcomes& outcomes) {
    if (outcomes.rows.empty()) throw Error("this run has no validation set to choose a threshold on.");
    if (!outcomes.areClasses() || outcomes.width != 2)
        throw Error("only a model of two classes can have a threshold.");
    const std::vector<Ranking::Point> points = rankingOf(outcomes, 1).points;
    if (points.empty()) throw Error("a threshold can be chosen only on validation samples of both classes.");
    const auto best = std::ranges::max_element(
        points, {}, [](const Ranking::Point& point) { return point.recall - point.falsePositiveRate; });
    if (best == points.begin() || best + 1 == points.end()) return 0.5;  // None is better than chance.
    const double low = best[1].threshold, high = best->threshold, middle = (low + high) / 2;
    // The shortest decimal in the middle half of the gap.
    for (int digits = 1; digits < 15; ++digits) {
        const double unit = std::pow(10, digits), rounded = std::round(middle * unit) / unit;
        if (std::abs(rounded - middle) <= (high - low) / 4) return rounded;
    }
    return middle;
}

std::string fitText(const Outcomes& outcomes, const Schema& schema) {
    if (const auto figures =
            schema.target.hasSeveralColumns() ? figuresByTarget(outcomes) : std::vector<TargetFigures>();
        !figures.empty()) {
        Names lines;
        for (const auto& [rmse, meanAbsoluteError, rSquared] : figures) {
            lines.push_back(fmt::format("{}: RMSE {}, mean absolute error {}, R² {:.3f}.",
                                        inQuotes(schema.target.columns[lines.size()].name),
                                        figureText(rmse.value), figureText(meanAbsoluteError), rSquared));
        }
        return fmt::format("{}", fmt::join(lines, "\n"));
    }
    return fmt::format("Mean absolute error {}, R² {:.3f}.", figureText(outcomes.meanAbsoluteError),
                       rSquaredOf(outcomes));
}

std::string thresholdText(const Schema& schema, double threshold) {
    return fmt::format("{} is predicted when its probability is above {}.",
                       inQuotes(schema.target.classes[1]), threshold);
}

}  // namespace espalier
