// A text as the network gets it: the set of its tokens, for a sparse layer, and its words in order, for an
// embedding. Both are lists of indices, padded with -1.
#pragma once

#include <memory>

#include "core/base/json.h"
#include "core/graph/ops.h"

namespace espalier {

/// Either our own tokens, which are kept only as hashes, or the pieces of a pretrained network.
struct Vocabulary {
    /// A rarity is a token's inverse document frequency, in these steps.
    static constexpr double kRarityStep = 0.125;

    /// The words come first, then the pairs of words, and then the groups of letters.
    std::vector<uint32_t> hashes;
    std::vector<uint8_t> rarities;
    int64_t words = 0, pairs = 0;
    Names pieces;

    bool operator==(const Vocabulary&) const = default;
};

struct Preprocessed;

struct TextInput {
    static constexpr int64_t kMostWords = 10'000, kMostTokens = 65'536;

    std::shared_ptr<const Vocabulary> vocabulary;
    /// The lengths of the two lists. With pieces there is no set, and `mostWords` counts pieces.
    int64_t mostTokens = 0, mostWords = 0;
    /// Each text of training was a whole file.
    bool isOfFiles = false;

    bool hasPieces() const { return !vocabulary->pieces.empty(); }
    /// The index of a word that is not in the vocabulary.
    int32_t unknownWord() const { return static_cast<int32_t>(vocabulary->words); }
    /// How many indices each list can hold.
    int64_t tokenCount() const { return std::max<int64_t>(1, std::ssize(vocabulary->hashes)); }
    int64_t wordCount() const { return hasPieces() ? std::ssize(vocabulary->pieces) : vocabulary->words + 1; }

    static std::string wordsFeed(const std::string& feed) { return feed + ".words"; }
    Preprocessed preprocess(Graph& graph, const std::string& feed) const;

    bool operator==(const TextInput& other) const;
};

Json textJson(const TextInput& text);
TextInput readTextInput(const Json& json);

}  // namespace espalier
