#include "core/data/table/tags.h"

#include <algorithm>
#include <set>

#include "core/data/io/lines.h"
#include "core/data/table/values/cells.h"

namespace espalier {
namespace {

constexpr std::string_view kBetweenTags = ";|,";

/// Brackets and quotes are left out, as Python writes a list with them.
Names tagsOf(std::string_view cell, bool splitsAtBlanks) {
    constexpr std::string_view kAround = " []{}'\"";
    Names tags;
    while (!cell.empty()) {
        std::string_view tag = takeWord(cell, splitsAtBlanks ? ";|, " : kBetweenTags);
        tag.remove_prefix(std::min(tag.size(), tag.find_first_not_of(kAround)));
        tag = tag.substr(0, tag.find_last_not_of(kAround) + 1);
        if (!tag.empty() && foldCase(tag) != "none") tags.emplace_back(tag);
    }
    return tags;
}

std::optional<bool> yesOrNo(std::string_view cell) {
    const std::string word = foldCase(cell);
    if (std::set<std::string_view>{"yes", "y", "true", "t"}.contains(word) || anyNumber(cell) == 1)
        return true;
    if (std::set<std::string_view>{"no", "n", "false", "f"}.contains(word) || anyNumber(cell) == 0)
        return false;
    return std::nullopt;
}

/// The labels that one cell gives, of the column at `position` among the target's.
Rows labelsOfCell(const std::string& cell, const TargetSchema& schema, size_t position,
                  const std::map<std::string, int32_t>& known) {
    if (schema.columns.size() > 1) {
        const std::optional<bool> isGiven = yesOrNo(cell);
        if (!isGiven)
            throw Error("{} is neither yes nor no. Write yes and no, true and false, or 1 and 0.",
                        inQuotes(cell));
        return *isGiven ? Rows{static_cast<int32_t>(position)} : Rows();
    }
    Rows labels;
    for (const std::string& tag :
         tagsOf(cell, std::ranges::none_of(schema.labels, [](const std::string& label) {
                    return label.find(' ') != std::string::npos;
                }))) {
        const auto found = known.find(foldCase(tag));
        if (found == known.end())
            throw Error("the model has no label {}. {}", inQuotes(tag), suggestion(tag, schema.labels));
        labels.push_back(found->second);
    }
    return labels;
}

}  // namespace

std::string firstListOfTags(const Names& cells) {
    std::map<std::string, int> uses;
    std::set<std::string> alone;
    for (const std::string& cell : cells) {
        const Names tags = tagsOf(foldCase(cell), false);
        for (const std::string& tag : tags) ++uses[tag];
        if (tags.size() == 1) alone.insert(tags.front());
    }
    for (const std::string& cell : cells) {
        const Names tags = tagsOf(foldCase(cell), false);
        if (tags.size() > 1 && !anyNumber(cell) &&
            std::ranges::all_of(tags, [&](const std::string& tag) { return uses[tag] > 1; }) &&
            std::ranges::any_of(tags, [&](const std::string& tag) { return alone.contains(tag); }))
            return cell;
    }
    return {};
}

Names tagsIn(const Names& cells) {
    const bool splitsAtBlanks = std::ranges::none_of(
        cells, [](const std::string& cell) { return cell.find_first_of(kBetweenTags) != std::string::npos; });
    std::set<std::string> seen;
    Names labels;
    for (const std::string& cell : cells) {
        for (const std::string& tag : tagsOf(cell, splitsAtBlanks)) {
            if (seen.insert(foldCase(tag)).second) labels.push_back(tag);
        }
    }
    std::ranges::sort(labels, naturalLess);
    return labels;
}

bool listsNoTags(const Column& cells, int32_t row) { return tagsOf(cells.text(row), false).empty(); }

bool holdsYesAndNo(const StudiedColumn& column) {
    if (column.hasNumbers())
        return !column.numbers.dates && column.distinct == 2 && column.least == 0 && column.most == 1;
    std::set<std::optional<bool>> answers;
    for (const std::string& name : column.categories.names) answers.insert(yesOrNo(name));
    return answers == std::set<std::optional<bool>>{false, true};
}

Field encodeTags(const Table& table, const std::vector<size_t>& indices, const Reading& reading,
                 const TargetSchema& schema, Rows& rows) {
    const int64_t width = std::ssize(schema.labels);
    std::map<std::string, int32_t> known;
    for (int32_t label = 0; label < width; ++label) known[foldCase(schema.labels[label])] = label;
    Field::Reals given(table.rows() * width);
    for (size_t position = 0; position < indices.size(); ++position) {
        const Column& cells = table.columns[indices[position]];
        const CategoryValues read = readCategories(cells, rows, schema.columns[position].missing);
        std::map<int32_t, Rows> byCode;
        std::erase_if(rows, [&](int32_t row) {
            const int32_t code = read.codes[row];
            if (code == kNoCategory) return indices.size() > 1 || !listsNoTags(cells, row);
            try {
                if (!byCode.contains(code))
                    byCode.emplace(code, labelsOfCell(read.names[code], schema, position, known));
            } catch (const Error& error) {
                if (reading.skipsStrangeRows) return true;
                throw Error("{}: {}", table.nameOf(row, cells), error.what());
            }
            for (const int32_t label : byCode[code]) given[row * width + label] = 1;
            return false;
        });
    }
    return {schema.field, width, std::move(given)};
}

}  // namespace espalier
