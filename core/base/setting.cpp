#include "core/base/setting.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>
#include <stdexcept>

#include <fmt/ranges.h>

#include "core/base/error.h"
#include "core/base/text.h"

namespace espalier {
namespace {

template <class Number>
std::optional<Number> wholeTextAs(std::string_view text) {
    Number number{};
    const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), number);
    return problem == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

Value valueFromText(std::string_view text) {
    std::vector<std::string_view> parts;
    constexpr std::string_view kSeparators = " ,[]";
    for (size_t start = text.find_first_not_of(kSeparators); start != std::string_view::npos;) {
        const size_t end = text.find_first_of(kSeparators, start);
        parts.push_back(text.substr(start, end - start));
        start = text.find_first_not_of(kSeparators, end);
    }
    Integers integers;
    for (const std::string_view part : parts) {
        if (const auto integer = wholeTextAs<int64_t>(part)) integers.push_back(*integer);
    }
    Numbers numbers;
    for (const std::string_view part : parts) {
        if (const auto number = wholeTextAs<double>(part)) numbers.push_back(*number);
    }
    if (parts.size() != 1 && integers.size() == parts.size()) return integers;
    if (parts.size() != 1) return numbers.size() == parts.size() ? Value(numbers) : Value(std::string(text));
    if (integers.size() == 1) return integers[0];
    if (numbers.size() == 1) return numbers[0];
    if (parts[0] == "true" || parts[0] == "false") return parts[0] == "true";
    return std::string(parts[0]);
}

std::optional<Numbers> numbersIn(const Value& value) {
    if (const auto* integer = std::get_if<int64_t>(&value)) return Numbers{static_cast<double>(*integer)};
    if (const auto* number = std::get_if<double>(&value)) return Numbers{*number};
    if (const auto* integers = std::get_if<Integers>(&value))
        return Numbers(integers->begin(), integers->end());
    if (const auto* numbers = std::get_if<Numbers>(&value)) return *numbers;
    return std::nullopt;
}

}  // namespace

Setting Setting::flag(std::string name, bool defaultValue, std::string help) {
    return {std::move(name), Kind::Flag, defaultValue, std::move(help)};
}

Setting Setting::integer(std::string name, int64_t defaultValue, int64_t least, int64_t most,
                         std::string help) {
    return {
        std::move(name),          Kind::Integer, defaultValue, std::move(help), static_cast<double>(least),
        static_cast<double>(most)};
}

Setting Setting::number(std::string name, double defaultValue, double least, double most, std::string help) {
    return {std::move(name), Kind::Number, defaultValue, std::move(help), least, most};
}

Setting Setting::pair(std::string name, int64_t defaultValue, int64_t least, int64_t most, std::string help) {
    Setting setting = integer(std::move(name), defaultValue, least, most, std::move(help));
    setting.kind = Kind::Size;
    return setting;
}

Setting Setting::integers(std::string name, Integers defaultValue, int64_t least, int64_t most,
                          std::string help) {
    Setting setting =
        integer(std::move(name), 0, least, most, std::move(help)).withDefault(std::move(defaultValue));
    setting.kind = Kind::IntegerList;
    return setting;
}

Setting Setting::numbers(std::string name, Numbers defaultValue, double least, double most,
                         std::string help) {
    return {std::move(name), Kind::NumberList, std::move(defaultValue), std::move(help), least, most};
}

Setting Setting::word(std::string name, std::vector<std::string> words, std::string help) {
    const Value defaultValue = words.front();
    return {std::move(name), Kind::Word, defaultValue, std::move(help), 0, 0, std::move(words)};
}

Setting Setting::text(std::string name, std::string help) {
    return {std::move(name), Kind::Text, std::string(), std::move(help)};
}

Setting Setting::orWords(std::vector<std::string> more) && {
    words = std::move(more);
    return std::move(*this);
}

Setting Setting::withDefault(Value value) && {
    defaultValue = std::move(value);
    return std::move(*this);
}

Setting Setting::withStops(Numbers usual) && {
    stops = std::move(usual);
    return std::move(*this);
}

std::string Setting::allowed() const {
    if (kind == Kind::Flag) return "true or false";
    if (kind == Kind::Text) return "text";
    if (kind == Kind::Word) return listed(words, "or");
    const char* whole = kind == Kind::Number || kind == Kind::NumberList ? "" : "whole ";
    std::string text = kind == Kind::IntegerList || kind == Kind::NumberList
                           ? fmt::format("a list of {}numbers", whole)
                           : fmt::format("a {}number", whole);
    text += fmt::format(" from {} to {}", least, most);
    if (kind == Kind::Size) text += ", or two for height and width";
    return words.empty() ? text : text + ", or " + listed(words, "or");
}

Value Setting::checked(const Value& value) const {
    const auto* word = std::get_if<std::string>(&value);
    // Columns may be named with numbers.
    if (kind == Kind::Text)
        return word != nullptr ? *word
                               : fmt::format("{}", fmt::join(numbersIn(value).value_or(Numbers()), ", "));
    if (word != nullptr && std::ranges::find(words, *word) != words.end()) return value;
    if (kind == Kind::Flag && std::holds_alternative<bool>(value)) return value;
    const std::optional<Numbers> numbers = numbersIn(value);
    const bool real = kind == Kind::Number || kind == Kind::NumberList;
    const auto fits = [&](double number) {
        return number >= least && number <= most && (real || number == std::floor(number));
    };
    if (numbers && std::ranges::all_of(*numbers, fits)) {
        const bool single = numbers->size() == 1;
        if (kind == Kind::NumberList) return *numbers;
        if (kind == Kind::Number && single) return numbers->front();
        if (kind == Kind::IntegerList || (kind == Kind::Size && numbers->size() == 2))
            return Integers(numbers->begin(), numbers->end());
        if ((kind == Kind::Integer || kind == Kind::Size) && single)
            return static_cast<int64_t>(numbers->front());
    }
    throw Error("{} must be {}, but is {}.", name, allowed(),
                word != nullptr ? inQuotes(toText(value)) : toText(value));
}

Value Setting::parsed(std::string_view text) const {
    return kind == Kind::Text ? std::string(text) : checked(valueFromText(text));
}

std::string toText(const Value& value) {
    return std::visit(
        []<class T>(const T& held) {
            if constexpr (std::is_same_v<T, Integers> || std::is_same_v<T, Numbers>) {
                return fmt::format("[{}]", fmt::join(held, ", "));
            } else {
                return fmt::format("{}", held);
            }
        },
        value);
}

const Setting* findSetting(const std::vector<Setting>& settings, std::string_view name) {
    const auto found = std::ranges::find(settings, name, &Setting::name);
    return found == settings.end() ? nullptr : &*found;
}

const Value& Settings::operator[](std::string_view name) const {
    if (const auto set = values_->find(name); set != values_->end()) return set->second;
    const Setting* definition = findSetting(*definitions_, name);
    if (definition == nullptr) throw std::logic_error("no setting named " + std::string(name));
    return definition->defaultValue;
}

Size2d Settings::pair(std::string_view name) const {
    if (const auto* list = std::get_if<Integers>(&(*this)[name])) return {list->at(0), list->at(1)};
    return {integer(name), integer(name)};
}

std::string_view Settings::word(std::string_view name) const {
    const auto* text = std::get_if<std::string>(&(*this)[name]);
    return text != nullptr ? std::string_view(*text) : std::string_view();
}

}  // namespace espalier
