#include "core/data/column_study.h"

#include <QRegularExpression>
#include <algorithm>
#include <bit>
#include <cmath>

#include "core/layers/wording.h"

namespace espalier {
namespace {

using Kind = ColumnSummary::Kind;

/// Fewer different values than this are categories, however rarely each occurs.
constexpr int64_t kFewValues = 20;
constexpr int64_t kMostCategories = 10'000;

std::vector<double> distinctValues(std::vector<double> values) {
    std::erase_if(values, [](double value) { return std::isnan(value); });
    std::ranges::sort(values);
    values.erase(std::unique(values.begin(), values.end()), values.end());
    return values;
}

bool allWhole(const std::vector<double>& values) {
    return std::ranges::all_of(values, [](double value) { return value == std::floor(value); });
}

bool nameMatches(std::string_view name, const QString& pattern) {
    return QRegularExpression(pattern)
        .match(QString::fromUtf8(name.data(), static_cast<qsizetype>(name.size())))
        .hasMatch();
}

void studyAsWords(StudiedColumn& studied, const TextColumn& column, const Rows& rows, bool mayBeText) {
    studied.categories = readCategories(column, rows);
    const std::vector<std::string>& names = studied.categories.names;
    studied.present =
        std::ranges::count_if(rows, [&](int32_t row) { return studied.categories.codes[row] >= 0; });
    studied.distinct = std::ssize(names);
    const bool mostlyUnique = studied.distinct > kFewValues && 2 * studied.distinct > studied.present;
    const bool allUnique = studied.distinct >= kFewValues / 2 && studied.distinct == studied.present;
    const bool text = mayBeText && (mostlyUnique || allUnique || studied.distinct > kMostCategories);
    studied.summary.kind = text ? Kind::Text : Kind::Category;
    studied.summary.values =
        text || studied.distinct > 6 ? counted(studied.distinct, "different value") : listed(names);
}

}  // namespace

uint64_t StudiedColumn::keyAt(int32_t row) const {
    return isNumber() ? std::bit_cast<uint64_t>(numbers.values[row] + 0.0) : categories.codes[row];
}

StudiedColumn studyColumn(const TextColumn& column, const Rows& rows, const NumberReader& reader,
                          std::string_view kind) {
    StudiedColumn studied{.summary = {.name = column.name}};
    bool isNumber = false;
    bool mixed = false;
    if (kind != "category") {
        studied.numbers = reader.read(column, rows);
        const std::vector<double> values = distinctValues(studied.numbers.values);
        studied.present =
            std::ranges::count_if(studied.numbers.values, [](double value) { return !std::isnan(value); });
        studied.distinct = std::ssize(values);
        if (!values.empty())
            studied.summary.values = fmt::format("{:g} to {:g}", values.front(), values.back());
        // A few words among numbers are slips to correct. Many make the column something else.
        const auto strays = std::ssize(studied.numbers.strays);
        isNumber = kind == "number" || strays == 0 || studied.present >= 9 * strays ||
                   (strays == 1 && studied.present > 2);
        mixed = !isNumber && studied.present > strays && (studied.distinct > kFewValues || !allWhole(values));
        if (isNumber || mixed) studied.complaint = reader.complaint(column, studied.numbers);
    }
    if (!isNumber) {
        studied.numbers = {};
        studyAsWords(studied, column, rows, kind == "auto");
        if (mixed) studied.summary.kind = Kind::Text;
    }
    studied.summary.missing = std::ssize(rows) - studied.present - std::ssize(studied.numbers.strays);
    return studied;
}

bool namedLikeId(std::string_view name) {
    return nameMatches(
        name, R"((?i:^(?:.*[ _.-])?(?:id|uuid|guid)$|^id[ _.-]|^unnamed\b|^(?:index|row|rownames|#)$))"
              R"(|(?i:^(?:patient|subject|participant|customer|user|sample|passenger|row))"
              R"([ _.-]?(?:id|no\.?|nr|number)?$)|[a-z](?:Id|ID)$)");
}

bool holdsRowNumbers(const StudiedColumn& column) {
    if (!column.isNumber() || column.distinct != column.present || column.distinct < kFewValues / 2)
        return false;
    const std::vector<double> values = distinctValues(column.numbers.values);
    const bool fromStart = values.front() >= 0 && values.front() <= 1;
    return allWhole(values) && fromStart &&
           values.back() <= static_cast<double>(column.numbers.values.size()) * 1.1;
}

bool holdsClassCodes(const StudiedColumn& column) {
    const std::vector<double> values = distinctValues(column.numbers.values);
    if (values.empty() || !allWhole(values) || 2 * column.distinct > column.present) return false;
    const bool counting = (values.front() == 0 || values.front() == 1) &&
                          values.back() - values.front() + 1 == std::ssize(values);
    return values.size() <= 2 || (counting && column.distinct <= kFewValues) ||
           nameMatches(column.summary.name, "(?i)class|label|category|digit");
}

}  // namespace espalier
