#include "core/data/table/values/cells.h"

#include <QByteArray>
#include <QString>
#include <algorithm>
#include <charconv>
#include <cmath>

#include "core/base/random.h"

namespace espalier {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kDigits = "0123456789";

bool isDigit(char letter) { return letter >= '0' && letter <= '9'; }

bool isAnyOf(std::string_view cell, std::initializer_list<std::string_view> words) {
    return std::ranges::any_of(words, [&](std::string_view word) {
        return word.size() == cell.size() && QByteArrayView(word).compare(cell, Qt::CaseInsensitive) == 0;
    });
}

bool takePrefix(std::string_view& text, std::initializer_list<std::string_view> prefixes) {
    const auto* found =
        std::ranges::find_if(prefixes, [&](std::string_view prefix) { return text.starts_with(prefix); });
    if (found != prefixes.end()) text.remove_prefix(found->size());
    return found != prefixes.end();
}

bool takeSuffix(std::string_view& text, std::initializer_list<std::string_view> suffixes) {
    const auto* found =
        std::ranges::find_if(suffixes, [&](std::string_view suffix) { return text.ends_with(suffix); });
    if (found != suffixes.end()) text.remove_suffix(found->size());
    return found != suffixes.end();
}

std::string_view takeDigits(std::string_view& text) {
    const std::string_view digits = text.substr(0, text.find_first_not_of(kDigits));
    text.remove_prefix(digits.size());
    return digits;
}

std::optional<double> plainNumber(std::string_view text) {
    double value = 0;
    const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (problem != std::errc() || end != text.data() + text.size() || !std::isfinite(value))
        return std::nullopt;
    return value;
}

/// Rewrites digits as from_chars wants them. Empty if the grouping is not in threes.
std::string withoutGrouping(std::string_view text, DecimalMark mark) {
    const bool point = mark == DecimalMark::Point;
    std::string plain(takeDigits(text));
    const bool mayGroup = !plain.empty() && plain.size() <= 3 && plain[0] != '0';
    while (mayGroup && takePrefix(text, {point ? ","sv : "."sv, " ", "'", "’", "\u00a0", "\u202f"})) {
        const std::string_view group = takeDigits(text);
        if (group.size() != 3) return {};
        plain += group;
    }
    if (takePrefix(text, {point ? "."sv : ","sv})) plain += '.';
    return text.starts_with('.') || text.starts_with('-') ? std::string() : plain.append(text);
}

}  // namespace

bool isMissing(std::string_view cell) {
    if (cell.starts_with('#')) {
        return isAnyOf(cell, {"#n/a",    "#div/0!",   "#value!",       "#num!",   "#ref!",     "#name?",
                              "#null!",  "#spill!",   "#calc!",        "#field!", "#blocked!", "#connect!",
                              "#busy!",  "#unknown!", "#getting_data", "#error!", "#nv",       "#wert!",
                              "#bezug!", "#zahl!",    "#valeur!",      "#nom?"});
    }
    return cell.empty() || (!isDigit(cell[0]) && isAnyOf(cell, {"na", "n/a", "nan", "?", "null", "<na>"}));
}

bool isMissingNumber(std::string_view cell) {
    if (!cell.empty() && isDigit(cell.front())) return false;
    return isMissing(cell) || cell.starts_with("Err:5") ||
           isAnyOf(cell, {"-", "--", "–", "—", ".", "none", "n.a.", "missing", "-nan", "inf", "+inf", "-inf",
                          "infinity", "-infinity"});
}

std::optional<double> parseNumber(std::string_view cell, DecimalMark mark) {
    if (cell.find_first_of(kDigits) == std::string_view::npos) return std::nullopt;
    if (mark == DecimalMark::Point) {
        if (const auto value = plainNumber(cell)) return value;
    }
    const std::initializer_list<std::string_view> currencies{"$", "€", "£", "¥"};
    const std::initializer_list<std::string_view> spaces{" ", "\u00a0", "\u202f"};
    const bool bracketed = cell.starts_with('(') && cell.ends_with(')');  // A loss, in accounts.
    if (bracketed) cell = cell.substr(1, cell.size() - 2);
    if (takePrefix(cell, currencies)) takePrefix(cell, spaces);
    const bool negative = takePrefix(cell, {"-", "−"});
    if (!negative) takePrefix(cell, {"+"});
    if (takePrefix(cell, currencies)) takePrefix(cell, spaces);
    const bool percent = takeSuffix(cell, {"%"});
    if (percent || takeSuffix(cell, currencies)) takeSuffix(cell, spaces);
    const auto value = plainNumber(withoutGrouping(cell, mark));
    if (!value) return std::nullopt;
    return (negative || bracketed ? -*value : *value) / (percent ? 100 : 1);
}

std::optional<double> anyNumber(std::string_view cell) {
    const auto value = parseNumber(cell, DecimalMark::Point);
    return value ? value : parseNumber(cell, DecimalMark::Comma);
}

std::optional<bool> truthOf(std::string_view cell) {
    if (isAnyOf(cell, {"true", "yes", "t", "y", "1", "1.0"})) return true;
    return isAnyOf(cell, {"false", "no", "f", "n", "0", "0.0"}) ? std::optional(false) : std::nullopt;
}

bool isTotal(std::string_view cell) {
    takeSuffix(cell, {":"});
    return isAnyOf(cell, {"total", "totals", "grand total", "subtotal", "sum"});
}

std::string foldCase(std::string_view text) {
    return QString::fromUtf8(text.data(), static_cast<qsizetype>(text.size()))
        .normalized(QString::NormalizationForm_C)
        .simplified()
        .toCaseFolded()
        .toStdString();
}

std::string categoryKey(std::string_view cell) {
    std::string_view rest = cell;
    takePrefix(rest, {"-"});
    if (!takeDigits(rest).empty() && isAnyOf(rest, {".0", ".00", ",0", ",00"})) {
        return std::string(cell.substr(0, cell.size() - rest.size()));
    }
    const bool isCode = QString::fromUtf8(cell.data(), static_cast<qsizetype>(cell.size())).size() <= 2;
    return isCode && !isAnyOf(cell, {"no"}) ? std::string(cell) : foldCase(cell);
}

uint64_t valueKey(std::string_view cell) {
    const std::optional<double> number = anyNumber(cell);
    return cell.empty() ? 0 : number ? valueKey(*number) : hashBytes(categoryKey(cell));
}

bool naturalLess(std::string_view left, std::string_view right) {
    // Numbers come before words, and among themselves by value.
    const auto leftValue = plainNumber(left);
    const auto rightValue = plainNumber(right);
    if (leftValue != rightValue) return leftValue && (!rightValue || *leftValue < *rightValue);
    while (!left.empty() && !right.empty()) {
        if (isDigit(left[0]) && isDigit(right[0])) {
            const std::string_view a = takeDigits(left);
            const std::string_view b = takeDigits(right);
            if (a != b) return std::pair(a.size(), a) < std::pair(b.size(), b);
        } else if (left[0] != right[0]) {
            return left < right;
        } else {
            left.remove_prefix(1);
            right.remove_prefix(1);
        }
    }
    return left.size() < right.size();
}

std::string csvText(std::string_view text) {
    std::string cell(text);
    const bool loneSign = text == "+" || text == "-";
    if (text.find_first_of("=+-@\t\r") == 0 && !loneSign &&
        !plainNumber(text.substr(text[0] == '+' ? 1 : 0))) {
        cell.insert(0, "'");
    }
    if (cell.find_first_of(",;\"\r\n\t") == std::string::npos) return cell;
    return '"' + QByteArray::fromStdString(cell).replace('"', "\"\"").toStdString() + '"';
}

}  // namespace espalier
