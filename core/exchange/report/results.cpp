#include "core/exchange/report/results.h"

#include <algorithm>
#include <numeric>

#include "core/analysis/column_curve.h"
#include "core/analysis/column_shares.h"
#include "core/analysis/explanations.h"
#include "core/analysis/outcomes.h"
#include "core/analysis/some_rows.h"
#include "core/analysis/verdict.h"
#include "core/exchange/report/figures.h"

namespace espalier {
namespace {

/// For the second of two classes, or the rarest of more.
std::string classDrawings(const Model& model, const Outcomes& outcomes) {
    const std::vector<ClassFigures> classes = figuresByClass(outcomes);
    const auto rarest = std::ranges::min_element(
        classes, {}, [](const ClassFigures& one) { return one.samples > 0 ? one.samples : INT64_MAX; });
    const int32_t label = classes.size() == 2 ? 1 : static_cast<int32_t>(rarest - classes.begin());
    const Ranking ranking = rankingOf(outcomes, label);
    if (ranking.points.empty()) return {};
    Drawing roc{.title = fmt::format("Recall (ROC area {:.3f})", ranking.rocArea),
                .across = "False positive rate",
                .isUnitSquare = true};
    Drawing calibration{
        .title = "Calibration: share that is true", .across = "Predicted probability", .isUnitSquare = true};
    Drawing cost{.title = "Cost for each sample", .across = "Threshold"};
    for (const Ranking::Point& point : ranking.points) {
        roc.x.push_back(point.falsePositiveRate);
        roc.y.push_back(point.recall);
        if (point.threshold > model.threshold.value_or(1)) roc.mark = {point.falsePositiveRate, point.recall};
        cost.x.push_back(point.threshold);
        if (model.costs) cost.y.push_back(model.costs->meanAt(point, ranking.points.back().precision));
    }
    if (model.costs && model.threshold) cost.mark = {*model.threshold, model.costs->meanOf(outcomes)};
    const Reliability reliability = reliabilityOf(outcomes, label);
    for (const auto& [predicted, observed] : reliability.bands) {
        calibration.x.push_back(predicted);
        calibration.y.push_back(observed);
    }
    return paragraph(fmt::format("For the class {}. Its probabilities are off by {:.1f} points on average.{}",
                                 inQuotes(model.schema.target.classes[label]), 100 * reliability.error,
                                 model.threshold ? " The ring marks the threshold." : "")) +
           drawingSvg(roc) + drawingSvg(calibration) + (model.costs ? drawingSvg(cost) : "");
}

std::string scoresOn(Part part, const Model& model, const Dataset& dataset, const OnProgress& onProgress) {
    const auto [outcomes, verdict] = assess(model, dataset, part, {}, onProgress);
    const Schema& schema = model.schema;
    const TaskReport report = schema.task().report(outcomes, schema.target);
    return fmt::format(
               "<h3>On {}</h3>\n<p><strong>{}.</strong> {}</p>\n",
               counted(std::ssize(outcomes.rows), part == Part::Test ? "test sample" : "validation sample"),
               escaped(verdict.headline()), escaped(verdict.explanation(schema))) +
           table(verdict.table(schema)) + (report.summary.empty() ? "" : paragraph(report.summary)) +
           (report.table.empty() ? "" : table(report.table)) +
           (outcomes.labels.empty() ? "" : classDrawings(model, outcomes));
}

std::string curveDrawings(const Model& model, const Dataset& dataset, std::span<const Importance> ranking,
                          const OnProgress& onProgress) {
    const TargetSchema& target = model.schema.target;
    const size_t value = target.classes.size() == 2 ? 1 : 0;
    const std::string subject =
        (target.units().empty() ? "the probability of " : "") + inQuotes(target.valueNames()[value]);
    std::string html =
        "<h2>How the prediction goes with them</h2>\n" +
        paragraph(fmt::format("Validation rows were given each value of a column in turn. The line is the "
                              "mean of {}, and the band holds the middle 80% of the rows.",
                              subject));
    for (const Importance& one : ranking) {
        onProgress(1);
        if (one.cost <= 0 || model.schema.isText(one.column)) continue;
        const ColumnCurve curve = columnCurve(model, dataset.samples, rowsForCurves(dataset), one.column, {});
        const ColumnCurve::Line& line = curve.lines[value];
        Drawing drawing{curve.column, curve.isOfDates ? "Days since 1970" : "",
                        curve.values, line.mean,
                        line.low,     line.high};
        if (curve.isOfCategories) {
            drawing.categories = curve.labels;
            std::iota(drawing.x.begin(), drawing.x.end(), 0);
        }
        html += drawingSvg(drawing);
    }
    return html;
}

/// Over many rows, as one row's shares would tell of that row.
std::string typicalShares(const Model& model, const Dataset& dataset, const OnProgress& onProgress) {
    const std::vector<InputVariable> variables = model.schema.inputs.front().variables();
    const std::vector<ColumnShares> rows = columnShares(
        model, dataset, dataset.samples, someValidationRows(dataset.binding.split, 40), {}, {}, onProgress);
    std::vector<Bar> bars(variables.size());
    for (size_t variable = 0; variable < bars.size(); ++variable) {
        double size = 0;
        for (const ColumnShares& row : rows)
            size += std::abs(row.shares[variable]) / static_cast<double>(rows.size());
        bars[variable] = {variables[variable].name, size, figureText(size, 3)};
    }
    std::ranges::stable_sort(bars, std::greater(), &Bar::length);
    bars.resize(std::min<size_t>(bars.size(), 10));
    return "<h2>Their shares in single predictions</h2>\n" +
           paragraph(fmt::format("Each prediction is a usual one plus a share for each column. These are the "
                                 "shares' mean sizes over {}.",
                                 counted(std::ssize(rows), "validation row"))) +
           barsSvg(bars, "Shares");
}

std::string explanations(const Model& model, const Dataset& dataset, const OnProgress& onProgress) {
    constexpr size_t kMostColumns = 15, kMostCurves = 6, kMostShared = 200;
    if (!model.schema.target.isUsed() || !hasColumns(model.schema)) return {};
    const std::vector<Importance> ranking = permutationImportance(model, dataset, {}, onProgress);
    std::vector<Bar> bars;
    for (const Importance& one : std::span(ranking).first(std::min(ranking.size(), kMostColumns)))
        bars.push_back({one.column, one.cost, model.schema.metric().text(one.cost)});
    std::string html =
        "<h2>The columns that matter most</h2>\n" +
        paragraph(fmt::format("Each column of the validation set was shuffled in turn. The bars show the {}.",
                              model.schema.task().importanceTitle())) +
        barsSvg(bars, "Importance");
    if (hasCurves(model.schema))
        html += curveDrawings(model, dataset, std::span(ranking).first(std::min(ranking.size(), kMostCurves)),
                              onProgress);
    return ranking.size() > kMostShared
               ? html
               : html + typicalShares(model, dataset, [&](double) { onProgress(1); });
}

}  // namespace

std::string resultsHtml(const ExportRequest& request, const Dataset& dataset) {
    if (!canBeJudged(request.model) || dataset.binding.split.validation.empty())
        return paragraph(
            "There is no score, as there is no validation set or nothing to compare the output with.");
    const size_t heads = request.model.schema.targets().size();
    std::string html;
    for (size_t head = 0; head < heads; ++head) {
        const Model model = request.model.withHeadFirst(head);
        const auto third = [&](size_t index) -> OnProgress {
            return [&, index](double share) {
                if (request.onProgress)
                    request.onProgress((static_cast<double>(3 * head + index) + share) /
                                       static_cast<double>(3 * heads));
            };
        };
        if (heads > 1)
            html += fmt::format("<h2>The target {}</h2>\n", escaped(inQuotes(model.schema.target.name())));
        html += request.wasTested && !dataset.testRows().empty()
                    ? scoresOn(Part::Test, model, dataset, third(0))
                    : paragraph("The test set has not been scored. Validation scores guided the choice of "
                                "weights, and are a little too good.",
                                "muted");
        html += scoresOn(Part::Validation, model, dataset, third(1));
        if (model.threshold)
            html += paragraph(thresholdText(model.schema.target, *model.threshold, model.costs));
        html += explanations(model, dataset, third(2));
    }
    return html;
}

}  // namespace espalier
