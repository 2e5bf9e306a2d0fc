// What the text of one table cell means.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace espalier {

enum class DecimalMark { Point, Comma };

/// Empty, NA, ?, a spreadsheet's error and the like, in any column.
bool isMissing(std::string_view cell);
/// Those, and what stands for "no value" only among numbers: a dash, inf.
bool isMissingNumber(std::string_view cell);

/// A finite number, which may have grouped digits, a currency sign or a per cent sign.
std::optional<double> parseNumber(std::string_view cell, DecimalMark mark);

/// With either decimal mark.
std::optional<double> anyNumber(std::string_view cell);
/// True, yes, 1 and their opposites.
std::optional<bool> truthOf(std::string_view cell);
/// "Total", "Subtotal:" and the like.
bool isTotal(std::string_view cell);

/// Less the blanks at its ends.
inline std::string_view trimmed(std::string_view cell) {
    const auto isBlank = [](char letter) {
        return letter == ' ' || letter == '\t' || letter == '\r' || letter == '\n';
    };
    while (!cell.empty() && isBlank(cell.front())) cell.remove_prefix(1);
    while (!cell.empty() && isBlank(cell.back())) cell.remove_suffix(1);
    return cell;
}
std::string foldCase(std::string_view text);
/// Equal for spellings of one category: "Male" and "male", "1" and "1.0". Codes of one or two
/// letters keep their case, since "Aa" and "aa" may differ.
std::string categoryKey(std::string_view cell);

/// A hash that may be stored, and is equal for all spellings of a number or a category. 0 for an empty cell.
uint64_t valueKey(std::string_view cell);
inline uint64_t valueKey(double number) {
    return std::isnan(number) ? 0 : ~std::bit_cast<uint64_t>(number + 0.0);
}

/// Puts 2 before 10.
bool naturalLess(std::string_view left, std::string_view right);

/// One CSV cell that a spreadsheet shows as this text, and never runs as a formula.
std::string csvText(std::string_view text);

}  // namespace espalier
