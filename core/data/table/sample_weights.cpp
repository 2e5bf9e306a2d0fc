#include "core/data/table/sample_weights.h"

#include <algorithm>
#include <cmath>

namespace espalier {
namespace {

bool holdsWeights(const StudiedColumn& column) { return column.summary.role == ColumnSummary::Role::Weight; }

void requireWeights(const Table& table, const NumberValues& values, const Rows& rows) {
    const auto faulty =
        std::ranges::find_if(rows, [&](int32_t row) { return std::isnan(values[row]) || values[row] < 0; });
    if (faulty != rows.end())
        throw Error("{} holds no weight. Give it a number of at least 0, or exclude the row.",
                    table.nameOf(*faulty, *values.column));
}

}  // namespace

void checkWeights(const Table& table, TableStudy& study) {
    const auto column = std::ranges::find_if(study.columns, holdsWeights);
    if (column == study.columns.end()) return;
    study.result.summary.attempt("data.columns", [&] {
        if (std::ranges::count_if(study.columns, holdsWeights) > 1)
            throw Error("only one column can be the weight.");
        if (study.window > 0)
            throw Error("a forecast takes no weights. Give {} another role.", inQuotes(column->summary.name));
        requireWeights(table, column->numbers, study.result.hints.rows);
    });
}

std::optional<ColumnSchema> fitWeights(const TableStudy& study, const Rows& training) {
    const auto column = std::ranges::find_if(study.columns, holdsWeights);
    if (column == study.columns.end()) return std::nullopt;
    double mean = 0;
    for (const int32_t row : training) mean += column->numbers[row] / static_cast<double>(training.size());
    if (!std::isnormal(mean))
        throw Error("the weights in {} are all 0, so there is nothing to learn from.",
                    inQuotes(column->summary.name));
    return ColumnSchema{.name = column->summary.name, .scale = 1 / mean, .missing = column->missing()};
}

Field encodeWeights(const Table& table, const NumberReader& reader, const ColumnSchema& column,
                    const Rows& rows) {
    Field::Reals weights(table.rows(), 1);
    if (const std::optional<size_t> index = ColumnFinder(table).find(column.name)) {
        const NumberValues values = reader.read(table.columns[*index], rows, column);
        requireWeights(table, values, rows);
        for (const int32_t row : rows) weights[row] = centred(table, values, row, 0, 1 / column.scale);
    }
    return {kWeightField, 1, std::move(weights)};
}

}  // namespace espalier
