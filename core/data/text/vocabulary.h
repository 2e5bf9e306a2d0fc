// Finds a text column's vocabulary and lengths from its training rows.
#pragma once

#include "core/inputs/text_input.h"
#include "core/samples/samples.h"

namespace espalier {

/// A token is kept if two different texts have it. `mostWords` is 0 to suit the texts.
TextInput fitTokens(const TextColumn& texts, const Rows& training, int64_t mostWords);
/// With the pieces of that pretrained network, which must have been downloaded.
TextInput fitPieces(const TextColumn& texts, const Rows& training, int64_t mostWords,
                    const std::string& network);

constexpr const char* kPiecesFile = "vocab.txt";

}  // namespace espalier
