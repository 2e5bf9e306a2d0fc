#include "core/data/table/values/missing_values.h"

#include <QRegularExpression>
#include <algorithm>
#include <set>

namespace espalier {
namespace {

/// 99, -999, -99.9 and so on, and the limits of the types that loggers store.
bool isUsualCode(double value) {
    std::string digits = fmt::format("{}", std::abs(value));
    std::erase(digits, '.');
    constexpr std::array kLimits{32767.0, 32768.0, 65535.0, 2147483647.0, 2147483648.0, 4294967295.0};
    return (digits.find_first_not_of('9') == std::string::npos && std::abs(value) >= (value < 0 ? 9 : 99)) ||
           std::ranges::count(kLimits, std::abs(value)) > 0 || std::abs(value) >= 1e20;
}

bool standsApart(double code, const NumberValues& values, const Rows& rows) {
    constexpr size_t kFewestOthers = 5;
    const bool usual = isUsualCode(code);
    if (!usual && (code > -10 || code != std::floor(code))) return false;
    int64_t count = 0;
    double least = HUGE_VAL, most = -HUGE_VAL;
    std::set<double> others;
    for (const int32_t row : rows) {
        const double value = values[row];
        count += value == code ? 1 : 0;
        if (value == code || std::isnan(value)) continue;
        least = std::min(least, value);
        most = std::max(most, value);
        if (others.size() < kFewestOthers) others.insert(value);
    }
    if (others.size() < kFewestOthers) return false;
    const double gap = std::max(least - code, code - most) / (most - least);
    // Once may be an outlier. A loss of 100 may be all that was staked.
    if (count == 1) return usual && std::abs(code) < 1e20 && gap > 10;
    return gap > 3 || (code < 0 && least >= 0 && (usual || code <= -200));
}

}  // namespace

std::optional<double> findMissingCode(const NumberValues& values, const Rows& rows, double least,
                                      double most) {
    for (const double code : {least, most}) {
        if (standsApart(code, values, rows)) return code;
    }
    return std::nullopt;
}

MissingCells missingAmongWords(const Column& column) {
    constexpr size_t kMostCodes = 1000;
    static const std::map<std::string_view, QRegularExpression> kAlike{
        {"NA", QRegularExpression("^(?:([A-Z]{2}|EMEA|APAC|LATAM)|[A-Z]{3,5})$")},
        {"Na", QRegularExpression("^(?:([A-Z][a-z])|[A-Z])$")},
        {"na", QRegularExpression("^(?:([a-z]{2})|[a-z]{3})$")}};
    const TextColumn& words = column.words();
    if (words.size() > kMostCodes) return {};
    Names marks, others;
    for (size_t word = 0; word < words.size(); ++word)
        (isMissing(words[word]) ? marks : others).emplace_back(words[word]);
    const auto isCode = [&](const std::string& mark) {
        const auto isYes = [](const std::string& word) {
            return word.size() > 1 && truthOf(word).value_or(false);
        };
        if (!kAlike.contains(mark) || std::ranges::any_of(others, isYes)) return false;
        size_t close = 0;
        for (const std::string& word : others) {
            const QRegularExpressionMatch match = kAlike.at(mark).match(QString::fromStdString(word));
            if (!match.hasMatch()) return false;
            close += match.hasCaptured(1) ? 1 : 0;
        }
        return 3 * close > others.size();
    };
    if (std::erase_if(marks, isCode) == 0) return {};
    return {marks};
}

}  // namespace espalier
