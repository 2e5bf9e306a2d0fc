#include "core/data/table/table.h"

#include <QRegularExpression>

#include "core/base/parallel.h"
#include "core/base/random.h"
#include "core/base/text.h"

namespace espalier {

std::optional<Part> partNamed(std::string_view name) {
    static const QRegularExpression kPart(
        "^(?:.*[-_ ])?(?:(train(?:ing)?)|(val|valid|validation|dev)|(test(?:ing)?))(?:[-_ "
        "]?(?:set|data|images))?$",
        QRegularExpression::CaseInsensitiveOption);
    const QRegularExpressionMatch match = kPart.match(QString::fromUtf8(QByteArrayView(name)));
    return match.hasMatch() ? std::optional(static_cast<Part>(match.lastCapturedIndex() - 1)) : std::nullopt;
}

TextColumn textOf(const Column& column) {
    TextColumn text;
    text.name = column.name;
    for (int32_t row = 0; row < column.size(); ++row) text.append(column.text(row));
    return text;
}

std::string cellReference(int column, int row) {
    std::string letters;
    for (; column >= 0; column = column / 26 - 1) letters.insert(0, 1, static_cast<char>('A' + column % 26));
    return letters + std::to_string(row);
}

std::string Table::keyOf(int32_t row) const {
    if (naming == Naming::File) return columns.front().text(row);
    if (!files.empty())
        return fmt::format(
            "{} of {}", lines[row],
            std::prev(std::ranges::upper_bound(files, row, {}, &decltype(files)::value_type::first))->second);
    return std::to_string(naming == Naming::Index ? row : lines[row]);
}

std::string Table::nameOf(int32_t row) const {
    if (naming == Naming::File) return fmt::format("\"{}\"", keyOf(row));
    return fmt::format("{} {}",
                       naming == Naming::Line       ? "line"
                       : naming == Naming::SheetRow ? "row"
                                                    : "sample",
                       keyOf(row));
}

std::string Table::nameOf(int32_t row, const Column& column) const {
    return fmt::format(
        "{}, column {}",
        naming == Naming::SheetRow ? "cell " + cellReference(column.position, lines[row]) : nameOf(row),
        inQuotes(column.name));
}

std::string Table::namesOf(const Rows& rows) const {
    return joined(std::ssize(rows), [&](int64_t index) { return nameOf(rows[index]); });
}

uint64_t Table::hash() const {
    std::vector<uint64_t> ofColumns(columns.size());
    forEachInParallel(std::ssize(columns), [&](int64_t index) { ofColumns[index] = columns[index].hash(); });
    uint64_t hash = 0;
    for (const uint64_t part : ofColumns) hash = mix(hash, part);
    for (const Part part : parts) hash = mix(hash, static_cast<uint64_t>(part));
    return hash;
}

ColumnFinder::ColumnFinder(const Table& table) {
    for (const Column& column : table.columns) {
        exact_.emplace(column.name, names_.size());
        folded_.emplace(foldCase(column.name), names_.size());
        names_.push_back(column.name);
    }
}

std::optional<size_t> ColumnFinder::find(const std::string& name) const {
    if (const auto found = exact_.find(name); found != exact_.end()) return found->second;
    // Earlier releases left a workbook's escape for a line break in the names that they stored.
    const std::string folded = foldCase(QString::fromStdString(name).remove("_x000D_").toStdString());
    return folded_.count(folded) == 1 ? std::optional(folded_.find(folded)->second) : std::nullopt;
}

size_t ColumnFinder::require(const std::string& name) const {
    if (const auto index = find(name)) return *index;
    throw Error("there is no column {}. {}", inQuotes(name), suggestion(name, names_));
}

}  // namespace espalier
