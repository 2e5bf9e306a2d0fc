#include "core/analysis/column_curve.h"

#include <QDate>
#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/analysis/explanations.h"
#include "core/analysis/mixed_rows.h"
#include "core/analysis/some_rows.h"
#include "core/data/table/values/cells.h"

namespace espalier {
namespace {

constexpr size_t kMostPoints = 30;

double percentileOf(const Numbers& sorted, double share) {
    const double position = share * static_cast<double>(sorted.size() - 1), below = std::floor(position);
    return std::lerp(sorted[static_cast<size_t>(below)], sorted[static_cast<size_t>(std::ceil(position))],
                     position - below);
}

/// As they are fed.
Numbers pointsOf(const Samples& rows, const InputVariable& variable) {
    const auto& field = rows.field(variable.feed).values;
    const auto* codes = std::get_if<Field::Indices>(&field);
    Numbers values;
    std::map<double, int64_t> counts;
    for (int64_t row = 0; row < rows.count; ++row) {
        const double value = codes != nullptr
                                 ? (*codes)[row]
                                 : std::get<Field::Reals>(field)[row * variable.stride + variable.position];
        if (codes != nullptr ? value != kNoCategory : std::isfinite(value))
            ++counts[values.emplace_back(value)];
    }
    if (values.empty())
        throw Error("the column {} is empty in these rows, so it has no curve.", inQuotes(variable.name));
    Numbers points;
    if (codes != nullptr || counts.size() <= kMostPoints) {
        for (const auto& [value, count] : counts) points.push_back(value);
        std::ranges::stable_sort(points, std::greater(), [&](double value) { return counts[value]; });
        points.resize(std::min(points.size(), kMostPoints));
        std::ranges::sort(points);
        return points;
    }
    std::ranges::sort(values);
    // With Cunnane's plotting positions, as in scikit-learn. A column that is mostly one value gets its whole
    // range.
    const auto count = static_cast<double>(values.size());
    double tail = (0.05 * (count + 0.2) - 0.6) / (count - 1);
    if (percentileOf(values, tail) == percentileOf(values, 1 - tail)) tail = 0;
    for (size_t point = 0; point < kMostPoints; ++point)
        points.push_back(std::lerp(percentileOf(values, tail), percentileOf(values, 1 - tail),
                                   static_cast<double>(point) / (kMostPoints - 1)));
    return points;
}

size_t variableNamed(const std::vector<InputVariable>& variables, const std::string& name) {
    Names names(variables.size());
    std::ranges::transform(variables, names.begin(), &InputVariable::name);
    auto found = std::ranges::find(names, name);
    if (found == names.end()) found = std::ranges::find(names, foldCase(name), foldCase);
    if (found == names.end())
        throw Error("the model has no input column {}. {}", inQuotes(name), suggestion(name, names));
    return found - names.begin();
}

/// A row for each point, in which only that variable counts.
Samples rowsOfPoints(const Samples& rows, const InputVariable& variable, const Numbers& points) {
    Samples grid = copyOf(rows, Rows(points.size()));
    auto& field = grid.field(variable.feed).values;
    if (std::holds_alternative<Field::Indices>(field)) {
        field = Field::Indices(points.begin(), points.end());
        return grid;
    }
    for (size_t point = 0; point < points.size(); ++point)
        std::get<Field::Reals>(field)[point * variable.stride + variable.position] =
            static_cast<float>(points[point]);
    return grid;
}

ColumnCurve::Line lineOf(const Predictions& predicted, int64_t rows, int64_t value) {
    ColumnCurve::Line line;
    const int64_t width = std::ssize(predicted.values) / predicted.shape[0];
    for (int64_t first = 0; first < predicted.shape[0]; first += rows) {
        Numbers answers(rows);
        for (int64_t row = 0; row < rows; ++row)
            answers[row] = predicted.values[(first + row) * width + value];
        std::ranges::sort(answers);
        line.mean.push_back(std::reduce(answers.begin(), answers.end()) / static_cast<double>(rows));
        line.low.push_back(percentileOf(answers, 0.1));
        line.high.push_back(percentileOf(answers, 0.9));
    }
    return line;
}

}  // namespace

bool hasCurves(const Schema& schema) {
    return hasColumns(schema) && schema.target.isUsed() && schema.inputs.front().traits().window == 0;
}

Rows rowsForCurves(const Dataset& dataset) { return someValidationRows(dataset.binding.split, 1000); }

ColumnCurve columnCurve(const Model& model, const Samples& samples, const Rows& rows,
                        const std::string& column, const Device& device) {
    if (!hasCurves(model.schema))
        throw Error(
            "only a network that predicts a target from one row of a table has a curve for each column.");
    const InputSchema& input = model.schema.inputs.front();
    const std::vector<InputVariable> variables = input.variables();
    const size_t variable = variableNamed(variables, column);
    if (model.schema.isText(variables[variable].name))
        throw Error("{} is text, which has no curve.", inQuotes(variables[variable].name));
    const Samples own = copyOf(samples, model.schema.hasText() ? someOf(rows, 200) : rows);
    const Numbers points = pointsOf(own, variables[variable]);
    const Samples grid = rowsOfPoints(own, variables[variable], points);
    MixedRows mixed(input, grid, own);
    for (int32_t point = 0; point < grid.count; ++point) {
        for (int32_t row = 0; row < own.count; ++row) {
            mixed.start(row);
            mixed.take(variable, point);
        }
    }
    const Predictions predicted = predictExactly(model, mixed.samples(), device);

    const ColumnSchema known = input.columns().empty() ? ColumnSchema() : input.columns()[variable];
    ColumnCurve curve{.column = variables[variable].name,
                      .isOfCategories = known.categorical,
                      .isOfDates = known.date,
                      .rows = own.count};
    for (const double point : points) {
        const double value = curve.values.emplace_back(point + known.origin);
        curve.labels.push_back(
            known.categorical ? known.categories[static_cast<size_t>(point)]
            : known.date ? QDate(1970, 1, 1).addDays(std::llround(value)).toString(Qt::ISODate).toStdString()
                         : figureText(value, 5));
    }
    for (const std::string& name : model.schema.target.valueNames()) {
        curve.lines.push_back(lineOf(predicted, own.count, std::ssize(curve.lines)));
        curve.lines.back().name = name;
    }
    return curve;
}

}  // namespace espalier
