#include "core/data/column_values.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "core/layers/wording.h"
#include "core/project/schema.h"

namespace espalier {
namespace {

/// Counts the cells that are numbers with only one of the two marks.
struct MarkEvidence {
    int point = 0, comma = 0;
    std::optional<int32_t> ambiguous;

    explicit MarkEvidence(const TextColumn& column) {
        constexpr int kEnough = 100;
        for (size_t row = 0; row < column.size() && point + comma < kEnough; ++row) {
            if (column[row].find_first_of(".,") == std::string_view::npos) continue;
            const bool withPoint = parseNumber(column[row], DecimalMark::Point).has_value();
            const bool withComma = parseNumber(column[row], DecimalMark::Comma).has_value();
            if (withPoint != withComma) ++(withPoint ? point : comma);
            if (withPoint && withComma && !ambiguous) ambiguous = static_cast<int32_t>(row);
        }
    }
};

}  // namespace

NumberReader::NumberReader(const TextTable& table, std::string_view choice) : table_(table) {
    if (choice != "auto") {
        chosen_ = choice == "comma" ? DecimalMark::Comma : DecimalMark::Point;
        return;
    }
    bool point = false;
    bool comma = false;
    for (const TextColumn& column : table.columns) {
        const MarkEvidence evidence(column);
        point |= evidence.point > evidence.comma;
        comma |= evidence.comma > evidence.point;
    }
    if (point != comma) usual_ = point ? DecimalMark::Point : DecimalMark::Comma;
}

NumberValues NumberReader::read(const TextColumn& column, const Rows& rows) const {
    NumberValues numbers{std::vector<double>(column.size(), std::nan(""))};
    DecimalMark mark = chosen_.value_or(usual_.value_or(DecimalMark::Point));
    const MarkEvidence evidence(column);
    if (evidence.point != evidence.comma) {
        mark = evidence.point > evidence.comma ? DecimalMark::Point : DecimalMark::Comma;
    } else if (evidence.ambiguous && !chosen_ && !usual_) {
        // Programs that group digits with points separate cells with semicolons.
        const bool hasComma = column[*evidence.ambiguous].find(',') != std::string_view::npos;
        if (hasComma || table_.separator == ';') numbers.ambiguous = evidence.ambiguous;
    }
    for (const int32_t row : rows) {
        if (const auto value = parseNumber(column[row], mark)) {
            numbers.values[row] = *value;
        } else if (!isMissingNumber(column[row])) {
            numbers.strays.push_back(row);
        }
    }
    return numbers;
}

std::string NumberReader::complaint(const TextColumn& column, const NumberValues& numbers) const {
    const auto cell = [&](int32_t row) {
        return fmt::format("line {}, column {}: {}", table_.lines[row], inQuotes(column.name),
                           inQuotes(column[row]));
    };
    if (!numbers.strays.empty()) {
        const auto more = std::ssize(numbers.strays) - 1;
        return fmt::format("{} is not a number{}. Correct or empty the cell.", cell(numbers.strays.front()),
                           more == 0 ? "" : fmt::format(" ({} below it too)", counted(more, "cell")));
    }
    if (!numbers.ambiguous) return {};
    return fmt::format("{} may have a decimal mark or grouped thousands. Save it without grouping or with "
                       "another decimal place, or set data.decimal to \"point\" or \"comma\".",
                       cell(*numbers.ambiguous));
}

Moments momentsOf(const std::vector<double>& values, const Rows& rows) {
    double count = 0;
    double mean = 0;
    double squares = 0;
    for (const int32_t row : rows) {
        if (std::isnan(values[row])) continue;
        const double step = values[row] - mean;
        mean += step / ++count;
        squares += step * (values[row] - mean);
    }
    return {mean, count == 0 ? 0 : std::sqrt(squares / count)};
}

CategoryValues readCategories(const TextColumn& column, const Rows& rows) {
    struct Spelling {
        std::string_view text;
        std::string key;
        int64_t count = 0;
    };
    CategoryValues categories{.codes = std::vector<int32_t>(column.size(), kNoCategory)};
    std::vector<Spelling> spellings;
    std::unordered_map<std::string_view, int32_t> placeOf;
    for (const int32_t row : rows) {
        if (isMissing(column[row])) continue;
        const auto [entry, added] = placeOf.try_emplace(column[row], static_cast<int32_t>(spellings.size()));
        if (added) spellings.push_back({column[row], categoryKey(column[row])});
        ++spellings[categories.codes[row] = entry->second].count;
    }

    Rows order = allRows(static_cast<int32_t>(spellings.size()));
    std::ranges::stable_sort(order, [&](int32_t left, int32_t right) {
        const Spelling& a = spellings[left];
        const Spelling& b = spellings[right];
        return a.key == b.key ? a.count > b.count : naturalLess(a.key, b.key);
    });
    std::vector<int32_t> codeOf(spellings.size());
    const std::string* lastKey = nullptr;
    for (const int32_t place : order) {
        const Spelling& spelling = spellings[place];
        if (lastKey == nullptr || *lastKey != spelling.key) {
            categories.names.emplace_back(spelling.text);
        } else if (categories.merged.empty()) {
            categories.merged = {categories.names.back(), std::string(spelling.text)};
        }
        lastKey = &spelling.key;
        codeOf[place] = static_cast<int32_t>(categories.names.size() - 1);
    }
    for (int32_t& code : categories.codes) {
        if (code != kNoCategory) code = codeOf[code];
    }
    return categories;
}

}  // namespace espalier
