// Made-up reviews of a restaurant, in which one word decides the mood.
#pragma once

#include "core/base/random.h"
#include "tests/support/support.h"

namespace espalier::test {

inline std::string reviewOf(bool isGood, uint64_t seed) {
    static const Names kFillers{"the",   "soup",  "waiter", "table", "we",   "had",  "and",
                                "today", "bread", "was",    "our",   "café", "with", "wine"};
    static const std::array<Names, 2> kMoods{Names{"awful", "burnt", "rude"}, {"lovely", "superb", "kind"}};
    RandomSequence random(seed);
    Names words;
    for (uint64_t count = 6 + random.below(6); count > 0; --count)
        words.push_back(kFillers[random.below(kFillers.size())]);
    words[random.below(words.size())] = kMoods[isGood ? 1 : 0][random.below(3)];
    return fmt::format("{}", fmt::join(words, " "));
}

/// With the columns review and mood.
inline std::string reviewsCsv(int rows = 300) {
    std::string text = "review,mood\n";
    for (int row = 0; row < rows; ++row)
        text += fmt::format("{},{}\n", reviewOf(row % 2 == 1, row), row % 2 == 1 ? "good" : "bad");
    return text;
}

}  // namespace espalier::test
