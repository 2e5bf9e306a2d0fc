// Lets exported C take a camera's bytes or a microphone's 16-bit steps as they come, with no copy.
#pragma once

#include "core/project/schema.h"

namespace espalier {

struct CRawInput {
    /// None unless the only input is a picture or a sound.
    static std::optional<CRawInput> of(const Schema& schema);

    /// The function that gives one value, from `given_raw`, or `given_floats`, or else from the made-up
    /// pattern.
    static constexpr const char* kReader = "value_at";

    std::string feed, definitions;
    /// The entry's name after the prefix, its parameters before the output, and the statements that take
    /// them.
    std::string entry, parameters, taking, help;
    /// For an example: a buffer, and the arguments.
    std::string buffer, arguments;
    /// Of a sound: the feed of its length, which `raw_length` gives.
    std::string lengthFeed;
};

/// From 0 to 100, in no order: in C for the index `i`, and here.
constexpr const char* kPatternInC = "(i % 101 * 37 + 11) % 101";
constexpr int64_t patternAt(int64_t index) { return (index % 101 * 37 + 11) % 101; }

}  // namespace espalier
