#include "core/data/table/row_identity.h"

#include <algorithm>
#include <unordered_map>

#include "core/base/parallel.h"
#include "core/base/random.h"

namespace espalier {
namespace {

using Role = ColumnSummary::Role;
using Columns = std::vector<const StudiedColumn*>;

/// For each row, a hash of its values in these columns, however they are spelt.
std::vector<uint64_t> keysOf(const Columns& columns, const Rows& rows) {
    std::vector<std::vector<uint64_t>> ofCategories(columns.size(), {0});
    for (size_t index = 0; index < columns.size(); ++index) {
        for (const std::string& name : columns[index]->categories.names)
            ofCategories[index].push_back(valueKey(name));
    }
    std::vector<uint64_t> keys(rows.size());
    forEachInParallel(divideUp(std::ssize(rows), Column::kChunkRows), [&](int64_t chunk) {
        const int64_t first = chunk * Column::kChunkRows;
        const std::span some =
            std::span(rows).subspan(first, std::min<int64_t>(Column::kChunkRows, std::ssize(rows) - first));
        for (size_t index = 0; index < columns.size(); ++index) {
            const StudiedColumn& column = *columns[index];
            uint64_t* key = &keys[first];
            const auto fold = [&](uint64_t value) {
                *key = mix(*key, value);
                ++key;
            };
            if (column.hasNumbers()) {
                column.numbers.forEach(some, [&](int32_t, double value) { fold(valueKey(value)); });
            } else {
                for (const int32_t row : some) fold(ofCategories[index][column.categories.codes[row] + 1]);
            }
        }
    });
    return keys;
}

/// The columns that were inputs when the split was pinned, so that ignoring one moves no row. Empty if any is
/// gone.
Columns pinnedColumns(const Table& table, const DataSpec& spec, const TableStudy& study) {
    const ColumnFinder finder(table);
    Columns columns;
    for (const std::string& name : spec.pinned ? spec.pinned->columns : Names()) {
        const std::optional<size_t> index = finder.find(name);
        if (!index || study.columns[*index].summary.role == Role::Target) return {};
        columns.push_back(&study.columns[*index]);
    }
    return columns;
}

/// By an id, if they have one. Otherwise equal rows are told apart only by their target and their number.
void tellEqualRowsApart(const Table& table, const TableStudy& study, SplitHints& hints) {
    Columns telling;
    for (const std::string& name : study.idColumns) {
        const StudiedColumn& id = study.columns[ColumnFinder(table).require(name)];
        if (telling.empty() && 10 * id.distinct >= 9 * id.present && (namedLikeId(name) || !id.hasNumbers()))
            telling = {&id};
    }
    if (telling.empty()) {
        for (const size_t target : study.targets) telling.push_back(&study.columns[target]);
    }
    const std::vector<uint64_t> keys = keysOf(telling, hints.rows);
    std::unordered_map<uint64_t, uint64_t> seen;
    for (size_t rank = 0; rank < keys.size(); ++rank) {
        const uint64_t key = mix(hints.identities[rank], keys[rank]);
        hints.identities[rank] = mix(key, seen[key]++);
    }
}

}  // namespace

void identifyRows(const Table& table, const DataSpec& spec, TableStudy& study) {
    constexpr size_t kMostColumnsListed = 500;
    // With few possible inputs, equal rows are separate observations and not copies.
    constexpr double kFewCombinations = 50;
    SplitHints& hints = study.result.hints;
    Columns inputs;
    double combinations = 1;
    for (const StudiedColumn& column : study.columns) {
        if (column.summary.role != Role::Input) continue;
        inputs.push_back(&column);
        combinations *= static_cast<double>(column.distinct);
    }
    const Columns pinned = pinnedColumns(table, spec, study);
    std::vector<uint64_t> ofInputs = keysOf(inputs, hints.rows);
    hints.identities = pinned.empty() || pinned == inputs ? ofInputs : keysOf(pinned, hints.rows);
    if (!pinned.empty()) {
        hints.identityColumns = spec.pinned->columns;
    } else if (inputs.size() <= kMostColumnsListed) {
        for (const StudiedColumn* column : inputs) hints.identityColumns.push_back(column->summary.name);
    }
    if (spec.format().isGenerated) {
        study.result.repeatsAreCopies = false;
        return;
    }
    // A pinned split keeps its way of telling rows apart, so that a few more combinations move no row.
    hints.numbersEqualRows =
        pinned.empty() ? combinations <= kFewCombinations : spec.pinned->numbersEqualRows;
    study.result.repeatsAreCopies = combinations > (hints.numbersEqualRows ? 10 : 1) * kFewCombinations;
    if (study.result.repeatsAreCopies) hints.together.push_back(std::move(ofInputs));
    if (hints.numbersEqualRows) tellEqualRowsApart(table, study, hints);
}

}  // namespace espalier
