// Pieces of error messages: quoting, lists, and "did you mean".
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/error.h"

namespace espalier {

/// The cells of a table, with its headings first.
using TextRows = std::vector<std::vector<std::string>>;

/// In double quotes, and cut short if very long.
std::string inQuotes(std::string_view text);
/// "a", "b" and "c"; a long list is cut short.
std::string listed(const std::vector<std::string>& names, std::string_view conjunction = "and");
/// a, b, c, d, e and 7 more. It asks `item` only for those that it shows.
std::string joined(int64_t count, const std::function<std::string(int64_t)>& item);
std::string capitalised(std::string text);
/// "1 row", "1,200 rows"
std::string counted(long long count, std::string_view noun);
/// To about this many digits, and with commas and no exponent for a number as large as a price.
std::string figureText(double value, int digits = 4);
/// A sentence that offers the nearest of `known`, or all of them if none is near.
std::string suggestion(std::string_view unknown, const std::vector<std::string>& known);

/// Finds the definition of a `type` in a catalogue of `what`.
template <class Definition>
const Definition& findType(const std::vector<Definition>& catalogue, std::string_view type,
                           std::string_view what) {
    for (const Definition& definition : catalogue) {
        if (definition.type == type) return definition;
    }
    std::vector<std::string> known;
    known.reserve(catalogue.size());
    for (const Definition& definition : catalogue) known.push_back(definition.type);
    throw Error("there is no {} {}. {}", what, inQuotes(type), suggestion(type, known));
}

/// Runs `work`, and puts `context` in front of any Error that it throws.
template <class Work>
decltype(auto) at(std::string_view context, Work&& work) {
    try {
        return work();
    } catch (const Error& error) {
        throw Error("{}: {}", context, error.what());
    }
}

}  // namespace espalier
