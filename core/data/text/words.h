// Cuts a text into words, in any script. Exports must do the same, so each character is treated by itself.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace espalier {

enum class Folding {
    /// NFKD, in lower case. Each mark of punctuation, symbol and Chinese character is a word.
    Own,
    /// That of uncased BERT, which also drops accents.
    Bert,
};

/// What stands for a character, in UTF-8. Blanks in it part words.
std::string foldedCharacter(char32_t character, Folding folding);

struct Word {
    std::string folded;
    /// Its bytes in the text.
    size_t begin = 0, end = 0;
};

/// At most the first `most`. `text` is UTF-8.
std::vector<Word> wordsOf(std::string_view text, Folding folding, size_t most);

/// Where each character begins, and then the end.
std::vector<size_t> characterStarts(std::string_view text);

}  // namespace espalier
