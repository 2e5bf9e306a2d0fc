#include "core/analysis/landscape.h"

#include <cmath>

#include "core/analysis/outcomes.h"
#include "core/analysis/some_rows.h"

namespace espalier {
namespace {

/// 0 unless a sample is just a few numbers.
int64_t numbersIn(const InputSchema& input) {
    if (input.kind == InputSchema::Kind::Raw) return input.shape.size() == 1 ? input.shape[0] : 0;
    const bool arePlain = input.kind == InputSchema::Kind::Table && input.window == 0 &&
                          std::ranges::none_of(input.columns, [](const ColumnSchema& column) {
                              return column.categorical || column.date;
                          });
    return arePlain ? std::ssize(input.columns) : 0;
}

/// What the reader has taken off that number.
double originOf(const InputSchema& input, int64_t place) {
    return input.kind == InputSchema::Kind::Table ? input.columns[place].origin : 0;
}

Landscape::Axis axisOf(const InputSchema& input, int64_t place, const std::vector<Landscape::Point>& points,
                       int cells) {
    const auto [least, most] =
        std::ranges::minmax(points, {}, place == 0 ? &Landscape::Point::x : &Landscape::Point::y);
    const double low = place == 0 ? least.x : least.y, high = place == 0 ? most.x : most.y;
    const double margin = high > low ? (high - low) / 12 : 1;
    return {
        input.kind == InputSchema::Kind::Table ? input.columns[place].name : fmt::format("index {}", place),
        low - margin, high + margin, cells};
}

}  // namespace

bool hasLandscape(const Schema& schema) {
    if (schema.inputs.size() != 1 || !schema.target.used) return false;
    const int64_t numbers = numbersIn(schema.inputs.front());
    return schema.target.isClass() ? numbers == 2
                                   : elementCount(schema.target.shape) == 1 && (numbers == 1 || numbers == 2);
}

Landscape landscapeOf(const Model& model, const Dataset& dataset, const Device& device) {
    const InputSchema& input = model.schema.inputs.front();
    const int64_t numbers = numbersIn(input);
    Model batched = model;
    batched.project.training.settings["batch_size"] = int64_t{256};
    const Samples some = copyOf(dataset.samples, someValidationRows(dataset.binding.split, 400));
    const Outcomes outcomes = outcomesOf(batched, some, allRows(some.count), device);
    const auto& fed = std::get<Field::Reals>(some.field(input.name).values);
    Landscape land;
    for (int32_t row = 0; row < some.count; ++row) {
        const Landscape::Point point{fed[row * numbers] + originOf(input, 0),
                                     numbers == 2 ? fed[row * numbers + 1] + originOf(input, 1) : 0,
                                     outcomes.areClasses() ? outcomes.labels[row] : outcomes.truth[row]};
        if (std::isfinite(point.x + point.y)) land.points.push_back(point);
    }
    if (land.points.empty())
        throw Error("no validation sample has all its inputs, so there is nothing to draw.");
    land.across = axisOf(input, 0, land.points, numbers == 2 ? 96 : 256);
    if (numbers == 2) land.up = axisOf(input, 1, land.points, 96);

    Field::Reals grid;
    const auto add = [&](const Landscape::Axis& axis, int cell, int64_t place) {
        grid.push_back(static_cast<float>(std::lerp(axis.least, axis.most, cell / (axis.cells - 1.0)) -
                                          originOf(input, place)));
    };
    const int32_t cells = land.across.cells * land.up.cells;
    for (int cell = 0; cell < cells; ++cell) {
        add(land.across, cell % land.across.cells, 0);
        if (numbers == 2) add(land.up, cell / land.across.cells, 1);
    }
    const std::vector<float> values =
        predict(batched, {cells, {{input.name, numbers, std::move(grid)}}}, device).values;
    for (size_t first = 0; first < values.size(); first += outcomes.width) {
        const std::span own = std::span(values).subspan(first, outcomes.width);
        land.predicted.push_back(outcomes.areClasses() ? static_cast<double>(model.choose(own)) : own[0]);
        if (outcomes.areClasses()) land.chances.push_back(own[model.choose(own)]);
    }
    return land;
}

}  // namespace espalier
