// Turns a text into the lists of indices that a model takes. core/exchange/source has the same in Python and
// in C.
#pragma once

#include <unordered_map>

#include "core/data/text/words.h"
#include "core/inputs/text_input.h"

namespace espalier {

enum class TokenKind : uint8_t { Word, Pair, Letters };

struct Token {
    uint32_t hash;
    TokenKind kind;
};

/// Word by word: the word, its pair with the one before, and its groups of two to five letters. Both ends of
/// the text and of a word count as blanks.
std::vector<Token> tokensOf(const std::vector<Word>& words);

struct Tokenised {
    /// Neither is padded.
    std::vector<int32_t> tokens, words;
    bool isCut = false;
};

class Tokeniser {
public:
    /// Of a word. A longer one has no letter groups, and is no piece.
    static constexpr size_t kMostLetters = 100;

    explicit Tokeniser(TextInput input);

    /// Any thread may call it.
    Tokenised operator()(std::string_view text) const;
    Folding folding() const { return input_.hasPieces() ? Folding::Bert : Folding::Own; }
    /// Throws if the vocabulary has no such piece.
    int32_t pieceNamed(std::string_view name) const;

private:
    Tokenised inTokens(const std::vector<Word>& words) const;
    Tokenised inPieces(const std::vector<Word>& words) const;
    void addPieces(const std::string& word, std::vector<int32_t>& pieces) const;

    TextInput input_;
    std::unordered_map<uint32_t, int32_t> byHash_;
    std::unordered_map<std::string_view, int32_t> byPiece_;
};

}  // namespace espalier
