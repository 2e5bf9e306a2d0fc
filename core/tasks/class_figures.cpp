#include "core/tasks/class_figures.h"

#include <algorithm>

namespace espalier {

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

double balancedThreshold(const Outcomes& outcomes) {
    if (outcomes.rows.empty()) throw Error("this run has no validation set to choose a threshold on.");
    if (outcomes.labels.empty() || outcomes.width != 2)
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

std::string thresholdText(const TargetSchema& target, double threshold) {
    return fmt::format("{} is predicted when its probability is above {}.", inQuotes(target.classes[1]),
                       threshold);
}

}  // namespace espalier
