#include "core/analysis/landscape.h"

#include <cmath>

#include "core/analysis/outcomes.h"
#include "core/analysis/some_rows.h"

namespace espalier {
namespace {

/// Empty unless a sample is nothing but numbers.
std::vector<InputVariable> numbersIn(const InputSchema& input) {
    std::vector<InputVariable> all = input.variables();
    if (!std::ranges::all_of(all, &InputVariable::isPlainNumber)) all.clear();
    return all;
}

Landscape::Axis axisOf(const std::vector<InputVariable>& variables, int64_t index,
                       const std::vector<Landscape::Point>& points, int cells) {
    const auto [least, most] =
        std::ranges::minmax(points, {}, index == 0 ? &Landscape::Point::x : &Landscape::Point::y);
    const double low = index == 0 ? least.x : least.y, high = index == 0 ? most.x : most.y;
    const double margin = high > low ? (high - low) / 12 : 1;
    return {variables[index].name, low - margin, high + margin, cells};
}

}  // namespace

bool hasLandscape(const Schema& schema) {
    if (schema.inputs.size() != 1 || !schema.target.isUsed()) return false;
    const size_t numbers = numbersIn(schema.inputs.front()).size();
    const bool isOneNumber = elementCount(schema.target.shape) == 1;
    return numbers == 2 ? isOneNumber || !schema.target.classes.empty() : numbers == 1 && isOneNumber;
}

Landscape landscapeOf(const Model& model, const Dataset& dataset, const Device& device) {
    const InputSchema& input = model.schema.inputs.front();
    const std::vector<InputVariable> variables = numbersIn(input);
    const int64_t numbers = std::ssize(variables);
    Model batched = model;
    batched.project.training.settings["batch_size"] = int64_t{256};
    const Split& split = dataset.binding.split;
    Rows rows = someTrainingRows(split, 400);
    const auto learnt = std::ssize(rows);
    if (!split.validation.empty())
        std::ranges::copy(someValidationRows(split, 400), std::back_inserter(rows));
    const Samples some = copyOf(dataset.samples, rows);
    const Outcomes outcomes = outcomesOf(batched, some, allRows(some.count), device);
    const auto& fed = std::get<Field::Reals>(some.field(input.name).values);
    Landscape land;
    for (int32_t row = 0; row < some.count; ++row) {
        const Landscape::Point point{fed[row * numbers] + variables[0].origin,
                                     numbers == 2 ? fed[row * numbers + 1] + variables[1].origin : 0,
                                     outcomes.truth.empty() ? outcomes.labels[row] : outcomes.truth[row],
                                     row >= learnt};
        if (std::isfinite(point.x + point.y)) land.points.push_back(point);
    }
    if (land.points.empty()) throw Error("no sample has all its inputs, so there is nothing to draw.");
    land.across = axisOf(variables, 0, land.points, numbers == 2 ? 96 : 256);
    if (numbers == 2) land.up = axisOf(variables, 1, land.points, 96);

    Field::Reals grid;
    const auto add = [&](const Landscape::Axis& axis, int cell, int64_t index) {
        grid.push_back(static_cast<float>(std::lerp(axis.least, axis.most, cell / (axis.cells - 1.0)) -
                                          variables[index].origin));
    };
    const int32_t cells = land.across.cells * land.up.cells;
    for (int cell = 0; cell < cells; ++cell) {
        add(land.across, cell % land.across.cells, 0);
        if (numbers == 2) add(land.up, cell / land.across.cells, 1);
    }
    const Numbers values =
        predictExactly(batched, {cells, {{input.name, numbers, std::move(grid)}}}, device).values;
    for (size_t first = 0; first < values.size(); first += outcomes.width) {
        const std::span own = std::span(values).subspan(first, outcomes.width);
        const auto [value, chance] = model.schema.task().pointAnswer(own, model.threshold);
        land.predicted.push_back(value);
        if (chance) land.chances.push_back(*chance);
    }
    return land;
}

}  // namespace espalier
