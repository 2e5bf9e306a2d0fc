#include "core/data/table/files/margins.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/data/table/values/cells.h"

namespace espalier {
namespace {

/// Whether two of a row's numbers, or its only one, are the sums of their columns from row `first` on.
bool addsUpTheRowsAbove(const Table& table, int32_t row, int32_t first = 0) {
    constexpr int32_t kLongestTotalledTable = 200'000;
    int sums = 0;
    int numbers = 0;
    for (const Column& column :
         row <= kLongestTotalledTable ? std::span(table.columns) : std::span<const Column>()) {
        if (column[row].isWord()) continue;
        ++numbers;
        double sum = 0;
        double largest = 0;
        for (int32_t above = first; above < row; ++above) {
            if (column[above].isWord()) continue;
            sum += column[above].value;
            largest = std::max(largest, std::abs(column[above].value));
        }
        sums +=
            std::abs(sum) > 2 * largest && std::abs(column[row].value - sum) <= 1e-3 * std::abs(sum) ? 1 : 0;
    }
    return sums >= std::clamp(numbers, 1, 2);
}

Margin footerAt(const Table& table, int32_t row) {
    const auto isFilled = [&](const Column& column) { return !column.isEmptyAt(row); };
    const auto first = std::ranges::find_if(table.columns, isFilled);
    if (first == table.columns.end()) return Margin::Note;
    const std::string word = first->text(row);
    const auto isRepeated = [&] {
        for (int32_t above = 0; above < row; ++above) {
            if ((*first)[above].isWord() && first->words()[(*first)[above].word()] == word) return true;
        }
        return false;
    };
    if ((isTotal(word) || foldCase(word) == "mean" || foldCase(word) == "average") && !isRepeated())
        return Margin::NamedTotal;
    if (table.columns.size() > 2 && std::ranges::count_if(table.columns, isFilled) == 1) return Margin::Note;
    return addsUpTheRowsAbove(table, row) ? Margin::Sums : Margin::None;
}

/// "Subtotal", "Total East", or "East Total" as Excel writes it.
bool namesATotal(std::string_view cell) {
    constexpr size_t kLongestLabel = 60;
    if (cell.ends_with(':')) cell.remove_suffix(1);
    return cell.size() <= kLongestLabel &&
           (isTotal(cell.substr(0, cell.find(' '))) || isTotal(cell.substr(cell.rfind(' ') + 1)));
}

/// The name is not enough, as "Total" may be a category, and "Total Recall" a film.
void addSubtotals(const Table& table, std::map<int32_t, Margin>& margins) {
    std::set<int32_t> named;
    for (const Column& column : table.columns) {
        std::set<int32_t> words;
        for (size_t word = 0; word < column.words().size(); ++word) {
            if (namesATotal(column.words()[word])) words.insert(static_cast<int32_t>(word));
        }
        for (int32_t row = 0; !words.empty() && row < table.rows(); ++row) {
            if (column[row].isWord() && words.contains(column[row].word())) named.insert(row);
        }
    }
    // Each sum that fails has read all rows since the last subtotal.
    int triesLeft = 100;
    for (int32_t first = 0; const int32_t row : named) {
        const auto empty =
            std::ranges::count_if(table.columns, [&](const Column& column) { return column.isEmptyAt(row); });
        if (empty == 0) continue;
        if (2 * empty >= std::ssize(table.columns) ||
            (triesLeft > 0 && addsUpTheRowsAbove(table, row, first))) {
            margins.try_emplace(row, Margin::NamedTotal);
            first = row + 1;
        } else {
            --triesLeft;
        }
    }
}

/// Whether the first row has no number at all, and words above at least half of the columns of numbers.
bool startsWithUnits(const Table& table) {
    constexpr int32_t kFewestRows = 5, kRowsForTotals = 50;
    int numeric = 0, labelled = 0;
    for (const Column& column :
         table.rows() > kFewestRows ? std::span(table.columns) : std::span<const Column>()) {
        const std::string top = column.text(0);
        if (anyNumber(top)) return false;
        int numbers = 0, words = 0;
        for (int32_t row = 1; row < std::min(kRowsForTotals, table.rows()); ++row) {
            const std::string cell = column.text(row);
            if (!isMissingNumber(cell)) ++(anyNumber(cell) ? numbers : words);
        }
        if (numbers == 0 || words > 1) continue;
        ++numeric;
        labelled += isMissingNumber(top) ? 0 : 1;
    }
    return labelled > 0 && 2 * labelled >= numeric && (labelled > 1 || numeric == 1);
}

}  // namespace

std::map<int32_t, Margin> findMargins(const Table& table, bool withSubtotals) {
    constexpr int32_t kLongestFooter = 10;
    std::map<int32_t, Margin> margins;
    if (table.lines.empty()) return margins;
    if (startsWithUnits(table)) margins[0] = Margin::Units;
    for (int32_t row = table.rows() - 1, found = 0; row > 0 && found < kLongestFooter; --row) {
        if (std::ranges::binary_search(table.blankRows, row)) continue;
        const Margin margin = footerAt(table, row);
        if (margin == Margin::None) break;
        margins[row] = margin;
        ++found;
    }
    if (withSubtotals) addSubtotals(table, margins);
    return margins;
}

bool leavesOutSubtotals(const DataSpec& spec) {
    return spec.offers("subtotals") && spec.options().word("subtotals") == "auto";
}

Rows rowsWithinMargins(const Table& table, const std::map<int32_t, Margin>& margins) {
    Rows rows = allRows(table.rows());
    std::erase_if(rows, [&](int32_t row) {
        return margins.contains(row) || std::ranges::binary_search(table.blankRows, row);
    });
    return rows;
}

const char* describe(Margin margin) {
    return margin == Margin::Units ? "a row of units" : "a total or a note";
}

}  // namespace espalier
