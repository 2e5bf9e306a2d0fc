#include "core/embedded/c_block.h"

#include <cmath>

#include <fmt/format.h>

namespace espalier {

std::string Index::text() const {
    std::string text;
    const auto add = [&](int64_t factor, const std::string& name) {
        const std::string size = std::to_string(std::abs(factor));
        text += factor < 0 ? (text.empty() ? "-" : " - ") : text.empty() ? "" : " + ";
        text += name.empty() ? size : size == "1" ? name : name + " * " + size;
    };
    for (const auto& [counter, factor] : terms)
        add(factor, counter == kRow ? "row" : fmt::format("i{}", counter));
    if (offset != 0 || text.empty()) add(offset, "");
    return text;
}

Index operator+(Index index, const Index& other) {
    for (const auto& [counter, factor] : other.terms) index.terms[counter] += factor;
    std::erase_if(index.terms, [](const auto& term) { return term.second == 0; });
    return std::move(index) + other.offset;
}

Index operator+(Index index, int64_t number) {
    index.offset += number;
    return index;
}

Index operator*(Index index, int64_t factor) {
    if (factor == 0) return {};
    index.offset *= factor;
    for (auto& [counter, own] : index.terms) own *= factor;
    return index;
}

Index CBlock::newCounter(int64_t length) {
    if (length == 1) return {};
    lengths_.push_back(length);
    return {0, {{static_cast<int>(lengths_.size() - 1), 1}}};
}

void CBlock::openLoop(const Index& counter) {
    if (!counter.terms.empty())
        open(fmt::format("for (long {0} = 0; {0} < {1}; ++{0})", counter.text(), lengthOf(counter)));
}

Index CBlock::derive(const std::string& expression, int64_t length) {
    Index counter = newCounter(length);
    // A value that is broadcast has no use for some of them.
    if (length > 1) line(fmt::format("const long {0} = {1}; (void){0};", counter.text(), expression));
    return counter;
}

std::array<int64_t, 2> CBlock::rangeOf(const Index& index) const {
    std::array<int64_t, 2> range{index.offset, index.offset};
    for (const auto& [counter, factor] : index.terms)
        range[factor > 0 ? 1 : 0] += factor * (lengths_[counter] - 1);
    return range;
}

void CBlock::line(const std::string& statement) {
    text_ += std::string(4 + 4 * depth(), ' ') + statement + '\n';
}

void CBlock::open(const std::string& head) {
    line(head + " {");
    known_.emplace_back();
}

void CBlock::closeTo(size_t depth) {
    while (known_.size() > depth) {
        known_.pop_back();
        line("}");
    }
}

std::string CBlock::define(const char* type, const std::string& expression) {
    return variable(fmt::format("const {}", type).c_str(), expression);
}

std::string CBlock::variable(const char* type, const std::string& start) {
    std::string name = fmt::format("v{}", names_++);
    line(fmt::format("{} {} = {};", type, name, start));
    return name;
}

const std::string* CBlock::recall(const Key& key) const {
    for (const auto& names : known_) {
        if (const auto found = names.find(key); found != names.end()) return &found->second;
    }
    return nullptr;
}

std::string cNumber(double value) {
    const auto narrow = static_cast<float>(value);
    if (!std::isfinite(narrow)) return std::isnan(narrow) ? "NAN" : narrow > 0 ? "INFINITY" : "-INFINITY";
    const std::string digits = fmt::format("{}", narrow);
    return digits + (digits.find_first_of(".e") == std::string::npos ? ".0f" : "f");
}

}  // namespace espalier
