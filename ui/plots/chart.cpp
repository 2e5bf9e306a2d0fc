#include "ui/plots/chart.h"

#include <algorithm>
#include <map>

#include <fmt/ranges.h>

#include "core/data/table/values/cells.h"

namespace espalier::ui {

std::vector<QPointF> smoothed(std::vector<QPointF> points, double span) {
    double mean = 0, weight = 0;
    for (QPointF& point : points) {
        weight = weight * (1 - 1 / span) + 1;
        mean += (point.y() - mean) / weight;
        point.setY(mean);
    }
    return points;
}

std::vector<QPointF> thinned(std::span<const QPointF> points, double left, double right, int columns) {
    auto first = std::ranges::lower_bound(points, left, {}, &QPointF::x);
    const auto end = std::ranges::upper_bound(first, points.end(), right, {}, &QPointF::x);
    std::vector<QPointF> kept;
    if (first != points.begin()) kept.push_back(first[-1]);
    const bool areFew = end - first <= 2 * ptrdiff_t{columns};
    if (areFew) kept.insert(kept.end(), first, end);
    for (int column = 1; !areFew && first != end; ++column) {
        const auto next = column == columns
                              ? end
                              : std::ranges::upper_bound(first, end, left + (right - left) * column / columns,
                                                         {}, &QPointF::x);
        if (next == first) continue;
        const auto [lowest, highest] = std::ranges::minmax_element(first, next, {}, &QPointF::y);
        kept.insert(kept.end(), {*std::min(lowest, highest), *std::max(lowest, highest)});
        first = next;
    }
    if (end != points.end()) kept.push_back(*end);
    return kept;
}

std::string csvOf(const Chart& chart) {
    std::string text = csvText(chart.across.toStdString());
    std::map<double, std::vector<std::string>> rows;
    for (size_t index = 0; index < chart.series.size(); ++index) {
        const Series& series = chart.series[index];
        text +=
            ',' +
            csvText(
                (series.name + ' ' + chart.figure.toLower() + (chart.isShare ? " (%)" : "")).toStdString());
        for (const QPointF point : series.points)
            rows.try_emplace(point.x(), chart.series.size()).first->second[index] =
                fmt::format("{}", point.y());
    }
    for (const auto& [x, cells] : rows) text += fmt::format("\n{},{}", x, fmt::join(cells, ","));
    return text + '\n';
}

}  // namespace espalier::ui
