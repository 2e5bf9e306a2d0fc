#include "core/data/text/tokeniser.h"

#include <libdeflate.h>

#include "core/base/error.h"

namespace espalier {

namespace {

uint32_t hashAfter(uint32_t start, std::string_view text) {
    return libdeflate_crc32(start, text.data(), text.size());
}

void addLetterGroups(const std::string& word, std::vector<Token>& tokens) {
    constexpr size_t kShortest = 2, kLongest = 5;
    // So that a group differs from the word that is spelt the same.
    static const uint32_t kStart = hashAfter(0, "\t");
    const std::string padded = ' ' + word + ' ';
    const std::vector<size_t> starts = characterStarts(padded);
    const size_t letters = starts.size() - 3;
    if (letters < 2 || letters > Tokeniser::kMostLetters) return;
    for (size_t length = kShortest; length <= kLongest; ++length) {
        for (size_t first = 0; first + length < starts.size(); ++first)
            tokens.push_back({hashAfter(kStart, std::string_view(padded).substr(
                                                    starts[first], starts[first + length] - starts[first])),
                              TokenKind::Letters});
    }
}

}  // namespace

std::vector<Token> tokensOf(const std::vector<Word>& words) {
    std::vector<Token> tokens;
    uint32_t before = 0;
    for (const Word& word : words) {
        const uint32_t own = hashAfter(0, word.folded);
        tokens.push_back({own, TokenKind::Word});
        tokens.push_back(
            {hashAfter(hashAfter(std::exchange(before, own), " "), word.folded), TokenKind::Pair});
        addLetterGroups(word.folded, tokens);
    }
    if (!words.empty()) tokens.push_back({hashAfter(before, " "), TokenKind::Pair});
    return tokens;
}

Tokeniser::Tokeniser(TextInput input) : input_(std::move(input)) {
    const Vocabulary& known = *input_.vocabulary;
    byHash_.reserve(known.hashes.size());
    for (int32_t index = 0; const uint32_t hash : known.hashes) byHash_[hash] = index++;
    for (int32_t index = 0; const std::string& piece : known.pieces) byPiece_[piece] = index++;
}

Tokenised Tokeniser::operator()(std::string_view text) const {
    std::vector<Word> words = wordsOf(text, folding(), input_.mostWords + 1);
    const bool isCut = std::ssize(words) > input_.mostWords;
    if (isCut) words.pop_back();
    Tokenised found = input_.hasPieces() ? inPieces(words) : inTokens(words);
    found.isCut |= isCut;
    return found;
}

Tokenised Tokeniser::inTokens(const std::vector<Word>& words) const {
    Tokenised found;
    std::vector<bool> isTaken(input_.tokenCount());
    for (const Token& token : tokensOf(words)) {
        const auto entry = byHash_.find(token.hash);
        const int32_t index = entry != byHash_.end() ? entry->second : -1;
        if (token.kind == TokenKind::Word)
            found.words.push_back(index < 0 ? input_.unknownWord() : std::min(index, input_.unknownWord()));
        if (index < 0 || isTaken[index]) continue;
        isTaken[index] = true;
        found.tokens.push_back(index);
    }
    found.isCut = std::ssize(found.tokens) > input_.mostTokens;
    if (found.isCut) found.tokens.resize(input_.mostTokens);
    return found;
}

int32_t Tokeniser::pieceNamed(std::string_view name) const {
    const auto found = byPiece_.find(name);
    if (found == byPiece_.end())
        throw Error("the vocabulary has no piece {}, so it is none of BERT's.", name);
    return found->second;
}

Tokenised Tokeniser::inPieces(const std::vector<Word>& words) const {
    Tokenised found{.words = {pieceNamed("[CLS]")}};
    for (const Word& word : words) addPieces(word.folded, found.words);
    found.isCut = std::ssize(found.words) >= input_.mostWords;
    if (found.isCut) found.words.resize(input_.mostWords - 1);
    found.words.push_back(pieceNamed("[SEP]"));
    return found;
}

/// WordPiece takes the longest piece that fits, again and again. If none does, the whole word is unknown.
void Tokeniser::addPieces(const std::string& word, std::vector<int32_t>& pieces) const {
    const std::vector<size_t> starts = characterStarts(word);
    const size_t before = pieces.size(), letters = starts.size() - 1;
    for (size_t first = 0, end = 0; first < letters; first = end) {
        for (end = letters <= kMostLetters ? letters : first; end > first; --end) {
            const auto found = byPiece_.find((first > 0 ? "##" : "") +
                                             word.substr(starts[first], starts[end] - starts[first]));
            if (found == byPiece_.end()) continue;
            pieces.push_back(found->second);
            break;
        }
        if (end > first) continue;
        pieces.resize(before);
        return pieces.push_back(pieceNamed("[UNK]"));
    }
}

}  // namespace espalier
