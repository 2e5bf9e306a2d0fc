#include "core/data/table/column_study.h"

#include <QRegularExpression>
#include <algorithm>

#include <fmt/ranges.h>

#include "core/base/text.h"
#include "core/data/table/values/dates.h"
#include "core/data/table/values/missing_values.h"

namespace espalier {
namespace {

using Kind = ColumnSummary::Kind;

/// Fewer different values than this are categories, however rarely each occurs.
constexpr int64_t kFewValues = 20;
constexpr size_t kMostCounted = 64;
constexpr int64_t kBins = 16;

bool nameMatches(std::string_view name, const QRegularExpression& pattern) {
    return pattern.match(QString::fromUtf8(QByteArrayView(name))).hasMatch();
}

bool namedLikeClass(std::string_view name) {
    static const QRegularExpression kPattern("(?i)class|label|category|digit");
    return nameMatches(name, kPattern);
}

bool spansRowNumbers(const StudiedColumn& column) {
    return column.whole && column.least >= 0 && column.least <= 1 &&
           column.most + 1 >= static_cast<double>(column.present) &&
           column.most <= column.numbers.column->size() * 1.1;
}

void drawHistogram(StudiedColumn& studied, const Rows& rows) {
    const double range = studied.most - studied.least;
    if (studied.present == 0 || !std::isfinite(range)) return;
    const int64_t bins = studied.whole && range < kBins ? static_cast<int64_t>(range) + 1 : kBins;
    studied.summary.histogram.resize(bins);
    for (const int32_t row : someOf(rows, 20'000)) {
        const double value = studied.numbers[row];
        if (std::isnan(value)) continue;
        const double share = range > 0 ? (value - studied.least) / range : 0;
        ++studied.summary
              .histogram[std::min(bins - 1, static_cast<int64_t>(share * static_cast<double>(bins)))];
    }
}

StudiedColumn studyAsNumbers(NumberValues numbers, const Rows& rows) {
    StudiedColumn studied{{numbers.column->name, numbers.dates ? Kind::Date : Kind::Number},
                          std::move(numbers)};
    std::vector<double> seen;
    int64_t present = 0;
    double least = HUGE_VAL;
    double most = -HUGE_VAL;
    bool whole = true;
    studied.numbers.forEach(rows, [&](int32_t, double value) {
        if (std::isnan(value)) return;
        ++present;
        least = std::min(least, value);
        most = std::max(most, value);
        whole = whole && value == std::floor(value);
        if (seen.size() < kMostCounted && std::ranges::find(seen, value) == seen.end()) seen.push_back(value);
    });
    if (present > 0)
        std::tie(studied.present, studied.least, studied.most, studied.whole) =
            std::tuple(present, least, most, whole);
    const std::string& name = studied.summary.name;
    if (seen.size() == kMostCounted && studied.whole &&
        (spansRowNumbers(studied) || namedLikeId(name) || namedLikeClass(name))) {
        seen = sortedValues(studied.numbers, rows);
        seen.erase(std::unique(seen.begin(), seen.end()), seen.end());
    }
    studied.distinct = std::ssize(seen);
    if (studied.present > 0) {
        studied.summary.values =
            studied.numbers.dates ? fmt::format("{} to {}", dateText(studied.least), dateText(studied.most))
                                  : fmt::format("{:g} to {:g}", studied.least, studied.most);
    }
    studied.summary.missing = std::ssize(rows) - studied.present - std::ssize(studied.numbers.strays);
    drawHistogram(studied, rows);
    return studied;
}

StudiedColumn studyAsWords(const Column& column, const Rows& rows, bool mayBeText, const MissingCells& chosen,
                           const std::map<std::string, std::string>& merges) {
    CategoryValues read =
        readCategories(column, rows, chosen.words ? chosen : missingAmongWords(column), merges);
    StudiedColumn studied{.summary = {column.name}, .categories = std::move(read)};
    const std::vector<std::string>& names = studied.categories.names;
    std::vector<int64_t> counts(names.size());
    for (const int32_t row : rows) {
        if (studied.categories.codes[row] < 0) continue;
        ++counts[studied.categories.codes[row]];
        ++studied.present;
    }
    studied.distinct = std::ssize(names);
    if (studied.distinct > kBins) {
        std::ranges::partial_sort(counts, counts.begin() + kBins, std::greater());
        counts.resize(kBins);
    }
    const bool mostlyUnique = studied.distinct > kFewValues && 2 * studied.distinct > studied.present;
    const bool allUnique = studied.distinct >= kFewValues / 2 && studied.distinct == studied.present;
    const bool text = mayBeText && (mostlyUnique || allUnique || studied.distinct > kMostCategories);
    studied.summary.kind = text ? Kind::Text : Kind::Category;
    studied.summary.values =
        text || studied.distinct > 6 ? counted(studied.distinct, "different value") : listed(names);
    studied.summary.missing = std::ssize(rows) - studied.present;
    studied.summary.histogram = {counts.begin(), counts.end()};
    return studied;
}

StudiedColumn withoutMissingCodes(StudiedColumn column, const Rows& rows) {
    constexpr size_t kMostCodes = 3;
    while (!column.numbers.dates && column.numbers.missing.codes.size() < kMostCodes) {
        const std::optional<double> code = findMissingCode(column.numbers, rows, column.least, column.most);
        if (!code) break;
        column.numbers.missing.codes.push_back(*code);
        const std::string complaint = column.complaint;
        column = studyAsNumbers(std::move(column.numbers), rows);
        column.complaint = complaint;
    }
    return column;
}

/// A few words among numbers are slips to correct. Many make the column something else.
bool hasFewStrays(const StudiedColumn& column) {
    const auto strays = std::ssize(column.numbers.strays);
    return strays == 0 || column.present >= 9 * strays || (strays == 1 && column.present > 2);
}

}  // namespace

StudiedColumn studyColumn(const Column& column, const Rows& rows, const NumberReader& reader,
                          std::string_view kind, const std::map<std::string, std::string>& merges) {
    const MissingCells missing = reader.missingIn(column);
    std::string complaint;
    for (const std::string_view tried : {"date", "number"}) {
        if (kind != tried && (kind != "auto" || (tried == "date" && !mayHoldDates(column)))) continue;
        StudiedColumn studied = studyAsNumbers(
            tried == "date" ? reader.readDates(column, rows, missing) : reader.read(column, rows, missing),
            rows);
        studied.complaint = reader.complaint(studied.numbers);
        if (kind == tried || hasFewStrays(studied))
            return reader.findsCodes() && !missing.words ? withoutMissingCodes(std::move(studied), rows)
                                                         : studied;
        if (studied.present > std::ssize(studied.numbers.strays) &&
            (studied.distinct > kFewValues || !studied.whole))
            complaint = studied.complaint;
    }
    StudiedColumn studied = studyAsWords(column, rows, kind == "auto", missing, merges);
    studied.complaint = complaint;
    if (!complaint.empty() || kind == "text") studied.summary.kind = Kind::Text;
    return studied;
}

bool namedLikeId(std::string_view name) {
    static const QRegularExpression kPattern(
        R"((?i:^(?:.*[ _.-])?(?:id|uuid|guid)$|^id[ _.-]|^unnamed\b|^(?:index|row|rownames|#)$))"
        R"(|(?i:^(?:patient|subject|participant|customer|user|sample|passenger|row))"
        R"([ _.-]?(?:id|no\.?|nr|number)?$)|[a-z](?:Id|ID)$)");
    return nameMatches(name, kPattern);
}

bool holdsRowNumbers(const StudiedColumn& column) {
    return column.summary.kind == Kind::Number && column.distinct == column.present &&
           column.distinct >= kFewValues / 2 && spansRowNumbers(column);
}

bool holdsPostalCodes(const StudiedColumn& column) {
    static const QRegularExpression kName(R"((?i)^(?:.*[ _.-])?(?:zip|plz|(?:zip|post|postal)[ _.-]?code)$)");
    if (column.summary.kind != Kind::Number || !column.whole || column.least < 0 || !column.complaint.empty())
        return false;
    if (nameMatches(column.summary.name, kName)) return true;
    const TextColumn& words = column.numbers.column->words();
    for (size_t word = 0; word < words.size(); ++word) {
        // Two digits are hours, days or months.
        if (words[word].size() > 2 && words[word][0] == '0' &&
            words[word].find_first_not_of("0123456789") == std::string_view::npos)
            return true;
    }
    return false;
}

std::string remarkOnMissing(const StudiedColumn& column, const NumberReader& reader, const Column& cells) {
    if (reader.missingIn(cells).words) return {};
    const std::string name = inQuotes(column.summary.name);
    if (const Numbers& codes = column.numbers.missing.codes; !codes.empty()) {
        return fmt::format(
            "In {}, {} lies far outside the other values, and counts as missing. If it is a real value, "
            "list the cells that are missing under data.missing.",
            name, fmt::join(codes, " and "));
    }
    return column.categories.missing.words
               ? fmt::format("In {}, NA is one of the codes, and does not count as missing.", name)
               : "";
}

bool holdsClassCodes(const StudiedColumn& column) {
    if (column.present == 0 || !column.whole || 2 * column.distinct > column.present) return false;
    const bool counting = (column.least == 0 || column.least == 1) &&
                          column.most - column.least + 1 == static_cast<double>(column.distinct);
    return column.distinct <= 2 || (counting && column.distinct <= kFewValues) ||
           namedLikeClass(column.summary.name);
}

}  // namespace espalier
