// What the text of one table cell means.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace espalier {

enum class DecimalMark { Point, Comma };

/// Empty, NA, ?, #N/A and the like, in any column.
bool isMissing(std::string_view cell);
/// Those, and what stands for "no value" only among numbers: a dash, inf, a spreadsheet's error.
bool isMissingNumber(std::string_view cell);

/// A finite number, which may have grouped digits, a currency sign or a per cent sign.
std::optional<double> parseNumber(std::string_view cell, DecimalMark mark);

/// With either decimal mark.
std::optional<double> anyNumber(std::string_view cell);
/// True, yes, 1 and their opposites.
std::optional<bool> truthOf(std::string_view cell);
/// "Total", "Subtotal:" and the like.
bool isTotal(std::string_view cell);

std::string foldCase(std::string_view text);
/// Equal for spellings of one category: "Male" and "male", "1" and "1.0". Codes of one or two
/// letters keep their case, since "Aa" and "aa" may differ.
std::string categoryKey(std::string_view cell);

/// Puts 2 before 10.
bool naturalLess(std::string_view left, std::string_view right);

/// One CSV cell that a spreadsheet shows as this text, and never runs as a formula.
std::string csvText(std::string_view text);

}  // namespace espalier
