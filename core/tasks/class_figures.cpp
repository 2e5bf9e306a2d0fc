#include "core/tasks/class_figures.h"

#include <algorithm>
#include <utility>

#include "core/tasks/task.h"

namespace espalier {

namespace {

std::vector<Ranking::Point> candidatesIn(const Outcomes& outcomes) {
    if (outcomes.rows.empty()) throw Error("this run has no validation set to choose a threshold on.");
    if (outcomes.labels.empty() || outcomes.width != 2)
        throw Error("only a model of two classes can have a threshold.");
    std::vector<Ranking::Point> points = rankingOf(outcomes, 1).points;
    if (points.empty()) throw Error("a threshold can be chosen only on validation samples of both classes.");
    return points;
}

/// The shortest decimal in the middle half of the gap.
double shortestBetween(double low, double high) {
    const double middle = (low + high) / 2;
    for (int digits = 1; digits < 15; ++digits) {
        const double unit = std::pow(10, digits), rounded = std::round(middle * unit) / unit;
        if (std::abs(rounded - middle) <= (high - low) / 4) return rounded;
    }
    return middle;
}

}  // namespace

Confusion confusionOf(const Outcomes& outcomes) {
    Confusion counts;
    for (size_t index = 0; index < outcomes.labels.size(); ++index)
        ++counts[{outcomes.labels[index], outcomes.chosen[index]}];
    return counts;
}

std::vector<ClassFigures> figuresByClass(const Outcomes& outcomes) {
    std::vector<double> right(outcomes.width), chosen(outcomes.width);
    std::vector<ClassFigures> figures(outcomes.width);
    for (size_t index = 0; index < outcomes.labels.size(); ++index) {
        ++figures[outcomes.labels[index]].samples;
        ++chosen[outcomes.chosen[index]];
        right[outcomes.labels[index]] += 1 - outcomes.errors[index];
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
    if (outcomes.predicted.empty() || positives == 0 || negatives == 0) return {{}, NAN, NAN};
    std::vector<std::pair<double, bool>> ranked(outcomes.labels.size());
    for (size_t index = 0; index < ranked.size(); ++index)
        ranked[index] = {outcomes.predicted[index * outcomes.width + label], outcomes.labels[index] == label};
    std::ranges::sort(ranked, std::greater());
    Ranking ranking{{{1, 0, 0, 1}}, 0, 0};
    double found = 0, mistaken = 0;
    for (size_t index = 0; index < ranked.size(); ++index) {
        ++(ranked[index].second ? found : mistaken);
        if (index + 1 < ranked.size() && ranked[index + 1].first == ranked[index].first) continue;
        const Ranking::Point last = ranking.points.back();
        const Ranking::Point next{ranked[index].first, mistaken / negatives, found / positives,
                                  found / (found + mistaken)};
        ranking.rocArea +=
            (next.falsePositiveRate - last.falsePositiveRate) * (next.recall + last.recall) / 2;
        ranking.averagePrecision += (next.recall - last.recall) * next.precision;
        ranking.points.push_back(next);
    }
    return ranking;
}

Outcomes outcomesOfLabel(const Outcomes& outcomes, int32_t label) {
    Outcomes own{.rows = outcomes.rows, .width = 2};
    for (size_t cell = label; cell < outcomes.truth.size(); cell += outcomes.width) {
        const double chance = outcomes.predicted[cell];
        own.predicted.insert(own.predicted.end(), {1 - chance, chance});
        own.labels.push_back(outcomes.truth[cell] > 0 ? 1 : 0);
        own.chosen.push_back(chance > kLabelThreshold ? 1 : 0);
        own.errors.push_back(own.labels.back() == own.chosen.back() ? 0 : 1);
    }
    return own;
}

Reliability reliabilityOf(const Outcomes& outcomes, int32_t label) {
    constexpr size_t kBands = 10, kFewestInBand = 10;
    if (outcomes.predicted.empty()) return {};
    std::vector<std::pair<double, bool>> ranked(outcomes.labels.size());
    for (size_t index = 0; index < ranked.size(); ++index)
        ranked[index] = {outcomes.predicted[index * outcomes.width + label], outcomes.labels[index] == label};
    std::ranges::stable_sort(ranked, {}, &std::pair<double, bool>::first);
    const auto tenthOf = [&](size_t index) {
        return std::min(kBands - 1, static_cast<size_t>(ranked[index].first * kBands));
    };
    Reliability reliability;
    double predicted = 0, observed = 0;
    for (size_t end = 1, first = 0; end <= ranked.size(); ++end) {
        predicted += ranked[end - 1].first;
        observed += ranked[end - 1].second ? 1 : 0;
        // A tenth with few samples joins its neighbour.
        if (end < ranked.size() &&
            (tenthOf(end) == tenthOf(end - 1) || std::min(end - first, ranked.size() - end) < kFewestInBand))
            continue;
        const auto count = static_cast<double>(end - std::exchange(first, end));
        reliability.error += std::abs(predicted - observed) / static_cast<double>(ranked.size());
        reliability.bands.push_back(
            {std::exchange(predicted, 0) / count, std::exchange(observed, 0) / count});
    }
    return reliability;
}

void Costs::check() const {
    if (std::isnan(breakEven()) || std::min(falseAlarm, miss) <= 0 || breakEven() < 1e-9 ||
        breakEven() > 1 - 1e-9)
        throw Error("the costs of a false alarm and of a miss must both be above 0, and within a factor of "
                    "1e9, but are {} and {}.",
                    falseAlarm, miss);
}

double Costs::meanOf(const Outcomes& outcomes) const {
    Confusion counts = confusionOf(outcomes);
    return ratio(
        falseAlarm * static_cast<double>(counts[{0, 1}]) + miss * static_cast<double>(counts[{1, 0}]),
        static_cast<double>(outcomes.labels.size()));
}

double cheapestThreshold(const Outcomes& outcomes, const Costs& costs) {
    const std::vector<Ranking::Point> points = candidatesIn(outcomes);
    const auto best = std::ranges::min_element(points, {}, [&](const Ranking::Point& point) {
        return costs.meanAt(point, points.back().precision);
    });
    return std::clamp(shortestBetween(best + 1 == points.end() ? 0 : best[1].threshold, best->threshold),
                      1e-12, 1 - 1e-7);
}

double balancedThreshold(const Outcomes& outcomes) {
    const std::vector<Ranking::Point> points = candidatesIn(outcomes);
    const auto best = std::ranges::max_element(
        points, {}, [](const Ranking::Point& point) { return point.recall - point.falsePositiveRate; });
    if (best == points.begin() || best + 1 == points.end()) return 0.5;  // None is better than chance.
    return shortestBetween(best[1].threshold, best->threshold);
}

std::string thresholdText(const TargetSchema& target, double threshold, const std::optional<Costs>& costs) {
    return fmt::format(
        "{} is predicted when its probability is above {}.{}", inQuotes(target.classes[1]), threshold,
        costs ? fmt::format(
                    " That costs least on the validation set, with {} for a false alarm and {} for a miss.",
                    costs->falseAlarm, costs->miss)
              : "");
}

}  // namespace espalier
