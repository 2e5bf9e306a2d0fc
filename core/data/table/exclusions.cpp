#include "core/data/table/exclusions.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <unordered_map>

#include "core/base/random.h"
#include "core/data/table/values/cells.h"

namespace espalier {
namespace {

constexpr std::string_view kBeforeMark = " #";
constexpr size_t kHashDigits = 12;

/// Hashes of all that a sample is, and of all but its label.
struct Mark {
    uint64_t whole = 0, unlabelled = 0;
};

struct Exclusion {
    std::string name;
    std::optional<Mark> mark;
};

Exclusion parseEntry(const std::string& text) {
    const size_t start = text.rfind(kBeforeMark);
    if (start == std::string::npos || text.size() != start + kBeforeMark.size() + 2 * kHashDigits)
        return {text};
    Mark mark;
    const char* digits = &text[start + kBeforeMark.size()];
    for (uint64_t* half : {&mark.whole, &mark.unlabelled}) {
        if (std::from_chars(digits, digits + kHashDigits, *half, 16).ptr != digits + kHashDigits)
            return {text};
        digits += kHashDigits;
    }
    return {text.substr(0, start), mark};
}

bool numbersTheRows(const Column& column) {
    int32_t steps = 0;
    for (int32_t row = 1; row < column.size(); ++row)
        steps += !column[row].isWord() && !column[row - 1].isWord() &&
                         column[row].value == column[row - 1].value + 1
                     ? 1
                     : 0;
    return steps >= 4 && 10 * steps >= 9 * (column.size() - 1);
}

/// By row. They do not depend on how numbers are spelt, or on the order of the columns.
std::vector<Mark> marksOf(const Table& table, const DataSpec& spec, bool withFirstColumn) {
    std::vector<Mark> marks(table.rows());
    for (size_t row = 0; row < table.contents.size(); ++row)
        marks[row] = {table.contents[row], table.contents[row]};
    for (const Column& column : std::span(table.columns).subspan(withFirstColumn ? 0 : 1)) {
        const std::string name = foldCase(column.name);
        const bool isLabel =
            !table.contents.empty() ||
            (spec.targets.empty() ? &column == &table.columns.back()
                                  : std::ranges::count(spec.targets, name, [](const std::string& target) {
                                        return foldCase(target);
                                    }) > 0);
        std::vector<uint64_t> ofWords(column.words().size());
        for (size_t word = 0; word < ofWords.size(); ++word) ofWords[word] = valueKey(column.words()[word]);
        const uint64_t salt = hashBytes(name);
        for (int32_t row = 0; row < table.rows(); ++row) {
            const Column::Cell cell = column[row];
            const uint64_t key = mix(salt, cell.isWord() ? ofWords[cell.word()] : valueKey(cell.value));
            marks[row].whole += key;
            if (!isLabel) marks[row].unlabelled += key;
        }
    }
    for (Mark& mark : marks)
        mark = {mark.whole >> (64 - 4 * kHashDigits), mark.unlabelled >> (64 - 4 * kHashDigits)};
    return marks;
}

/// Row numbers change as rows are added, so a mark leaves them out.
bool startsWithRowNumbers(const Table& table) {
    return table.contents.empty() && numbersTheRows(table.columns.front());
}

/// Each entry takes one row with its hash: the one that still has its name, or else the first that is free.
void findByHash(const Table& table, const std::vector<Exclusion>& entries, const std::vector<Mark>& marks,
                uint64_t Mark::* hash, Rows& found) {
    std::unordered_map<uint64_t, Rows> alike;
    for (size_t index = 0; index < entries.size(); ++index) {
        if (found[index] < 0 && entries[index].mark) alike[*entries[index].mark.*hash];
    }
    const std::set<int32_t> taken(found.begin(), found.end());
    std::map<std::string, int32_t> byName;
    for (int32_t row = table.rows() - 1; row >= 0 && !alike.empty(); --row) {
        const auto same = alike.find(marks[row].*hash);
        if (same == alike.end() || taken.contains(row)) continue;
        same->second.push_back(row);
        byName[table.keyOf(row)] = row;
    }
    std::set<int32_t> claimed;
    for (const bool byItsName : {true, false}) {
        for (size_t index = 0; index < entries.size(); ++index) {
            if (found[index] >= 0 || !entries[index].mark) continue;
            const uint64_t wanted = *entries[index].mark.*hash;
            Rows& rows = alike[wanted];
            while (!rows.empty() && claimed.contains(rows.back())) rows.pop_back();
            const auto named = byName.find(entries[index].name);
            if (byItsName ? named != byName.end() && marks[named->second].*hash == wanted : !rows.empty())
                claimed.insert(found[index] = byItsName ? named->second : rows.back());
        }
    }
}

}  // namespace

Rows excludedRows(const Table& table, const DataSpec& spec) {
    std::vector<Exclusion> entries;
    std::ranges::transform(spec.exclude, std::back_inserter(entries), parseEntry);
    Rows found(entries.size(), -1);
    std::multimap<std::string, size_t> unmarked;
    for (size_t index = 0; index < entries.size(); ++index) {
        if (!entries[index].mark) unmarked.emplace(entries[index].name, index);
    }
    const bool hasMarks = unmarked.size() < entries.size();
    for (int32_t row = 0; row < table.rows() && !unmarked.empty(); ++row) {
        const auto [first, end] = unmarked.equal_range(table.keyOf(row));
        for (auto entry = first; entry != end; ++entry) found[entry->second] = row;
        unmarked.erase(first, end);
    }
    // A file that is gone is as good as excluded. A number that is gone means that the others have moved.
    if (!unmarked.empty() && table.naming != Table::Naming::File)
        throw Error("data.exclude names {}, where there is no sample. Remove it from the list.",
                    unmarked.begin()->first);
    for (const bool withFirstColumn : {true, false}) {
        if (!hasMarks || std::ranges::count(found, -1) == 0 || (!withFirstColumn && !table.contents.empty()))
            break;
        const std::vector<Mark> marks = marksOf(table, spec, withFirstColumn);
        for (const auto hash : {&Mark::whole, &Mark::unlabelled})
            findByHash(table, entries, marks, hash, found);
    }
    return found;
}

Names markedExclusions(const Table& table, const DataSpec& spec) {
    Names names = spec.exclude;
    if (names.empty()) return names;
    const Rows rows = excludedRows(table, spec);
    std::vector<Mark> marks = marksOf(table, spec, !startsWithRowNumbers(table));
    // A row whose twin has another label is found by that label alone, or its twin would be taken for it.
    std::unordered_map<uint64_t, int32_t> twins;
    for (const int32_t row : rows) {
        if (row >= 0) twins[marks[row].unlabelled] = 0;
    }
    for (const Mark& mark : marks) {
        if (const auto found = twins.find(mark.unlabelled); found != twins.end()) ++found->second;
    }
    for (const int32_t row : std::set(rows.begin(), rows.end())) {
        if (row >= 0 && twins[marks[row].unlabelled] > 1) marks[row].unlabelled = marks[row].whole;
    }
    for (size_t index = 0; index < names.size(); ++index) {
        if (const int32_t row = rows[index]; row >= 0)
            names[index] = fmt::format("{}{}{:0{}x}{:0{}x}", table.keyOf(row), kBeforeMark, marks[row].whole,
                                       kHashDigits, marks[row].unlabelled, kHashDigits);
    }
    return names;
}

Rows withoutExcluded(const Table& table, Rows rows, const Reading& reading) {
    if (!reading.isOwn || reading.spec.exclude.empty()) return rows;
    DataSpec spec = reading.spec;
    // In data that has changed, a bare number may name any row.
    if (reading.skipsStrangeRows)
        std::erase_if(spec.exclude, [](const std::string& entry) { return !parseEntry(entry).mark; });
    std::vector<bool> excluded(table.rows());
    for (const int32_t row : excludedRows(table, spec)) {
        if (row >= 0) excluded[row] = true;
    }
    std::erase_if(rows, [&](int32_t row) { return excluded[row]; });
    return rows;
}

}  // namespace espalier
