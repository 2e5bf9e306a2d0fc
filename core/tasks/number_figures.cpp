#include "core/tasks/number_figures.h"

#include <numeric>

#include <fmt/ranges.h>

namespace espalier {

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
    for (size_t index = 0; index < outcomes.spreads.size(); ++index) {
        if (outcomes.spreads[index] == 0) continue;
        total += 1 - outcomes.misses[index] / outcomes.spreads[index];
        ++varying;
    }
    return ratio(total, varying);
}

std::pair<double, double> coverageOf(const Outcomes& outcomes) {
    double held = 0, widths = 0;
    for (size_t cell = 0; cell < outcomes.low.size(); ++cell) {
        held +=
            outcomes.low[cell] <= outcomes.truth[cell] && outcomes.truth[cell] <= outcomes.high[cell] ? 1 : 0;
        widths += outcomes.high[cell] - outcomes.low[cell];
    }
    const auto count = static_cast<double>(outcomes.low.size());
    return {ratio(held, count), ratio(widths, count)};
}

std::string fitText(const Outcomes& outcomes, const TargetSchema& target) {
    if (const auto figures =
            target.hasSeveralColumns() ? figuresByTarget(outcomes) : std::vector<TargetFigures>();
        !figures.empty()) {
        Names lines;
        for (const auto& [rmse, meanAbsoluteError, rSquared] : figures) {
            lines.push_back(fmt::format("{}: RMSE {}, mean absolute error {}, R² {:.3f}.",
                                        inQuotes(target.columns[lines.size()].name), figureText(rmse.value),
                                        figureText(meanAbsoluteError), rSquared));
        }
        return fmt::format("{}", fmt::join(lines, "\n"));
    }
    return fmt::format("Mean absolute error {}, R² {:.3f}.", figureText(outcomes.meanAbsoluteError),
                       rSquaredOf(outcomes));
}

}  // namespace espalier
