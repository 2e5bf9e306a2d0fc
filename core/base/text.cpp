#include "core/base/text.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace espalier {
namespace {

constexpr size_t kLongestQuote = 80;

char lowerAscii(char letter) {
    return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter + 32) : letter;
}

std::string withThousands(std::string number) {
    const int64_t first = number.starts_with('-') ? 1 : 0;
    const auto end =
        static_cast<int64_t>(std::min(number.size(), number.find_first_not_of("0123456789", first)));
    for (int64_t index = end - 3; index > first; index -= 3) number.insert(index, ",");
    return number;
}

size_t editDistance(std::string_view a, std::string_view b) {
    std::vector<size_t> row(b.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const char letter : a) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j < row.size(); ++j) {
            const size_t replaced = diagonal + (lowerAscii(letter) == lowerAscii(b[j - 1]) ? 0 : 1);
            diagonal = row[j];
            row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
        }
    }
    return row.back();
}

std::string firstOf(int64_t count, int64_t most, std::string_view conjunction,
                    const std::function<std::string(int64_t)>& item) {
    std::string text;
    for (int64_t index = 0; index < count; ++index) {
        if (index == most) return fmt::format("{} {} {} more", text, conjunction, count - index);
        if (index > 0) text += index + 1 < count ? ", " : fmt::format(" {} ", conjunction);
        text += item(index);
    }
    return text;
}

}  // namespace

std::string inQuotes(std::string_view text) {
    if (text.size() <= kLongestQuote) return fmt::format("\"{}\"", text);
    size_t end = kLongestQuote;
    while (end > 0 && (text[end] & 0xc0) == 0x80) --end;  // Not inside a UTF-8 character.
    return fmt::format("\"{}…\"", text.substr(0, end));
}

std::string listed(const std::vector<std::string>& names, std::string_view conjunction) {
    return firstOf(std::ssize(names), 16, conjunction, [&](int64_t index) { return inQuotes(names[index]); });
}

std::string joined(int64_t count, const std::function<std::string(int64_t)>& item) {
    return firstOf(count, 5, "and", item);
}

std::string capitalised(std::string text) {
    if (!text.empty() && text[0] >= 'a' && text[0] <= 'z') text[0] -= 'a' - 'A';
    return text;
}

std::string figureText(double value, int digits) {
    const bool isLarge = std::abs(value) >= std::pow(10, digits) - 0.5 && std::abs(value) < 1e12;
    return withThousands(isLarge ? fmt::format("{:.0f}", value)
                                 : fmt::format("{:.{}g}", value + 0.0, digits));
}

std::string counted(long long count, std::string_view noun) {
    return fmt::format("{} {}{}", withThousands(std::to_string(count)), noun,
                       count == 1                                                            ? ""
                       : noun.ends_with('s') || noun.ends_with('x') || noun.ends_with("tch") ? "es"
                                                                                             : "s");
}

std::string suggestion(std::string_view unknown, const std::vector<std::string>& known) {
    if (known.empty()) return "Remove it.";
    unknown = unknown.substr(0, kLongestQuote);
    const auto distance = [&](std::string_view name) {
        return editDistance(unknown, name.substr(0, kLongestQuote));
    };
    const std::string& nearest = *std::ranges::min_element(known, {}, distance);
    if (2 * distance(nearest) <= std::max(unknown.size(), nearest.size())) {
        return fmt::format("Did you mean {}?", inQuotes(nearest));
    }
    return fmt::format("The choices are {}.", listed(known));
}

}  // namespace espalier
