// The tokenisers of core/data/text, as C99 with its own tables of Unicode.
#pragma once

#include <set>

#include "core/data/text/words.h"
#include "core/inputs/text_input.h"

namespace espalier {

class CTokeniser {
public:
    /// Writes what turns the UTF-8 at `source` into the lists NAME_tokens and NAME_words. Returns the
    /// statement that does it.
    std::string add(const TextInput& text, const std::string& name, const std::string& source);

    std::string definitions;
    int64_t flashBytes = 0, staticBytes = 0;

private:
    void addAlphabet(Folding folding);
    std::string addArray(const char* type, int64_t bytesEach, const std::string& name, const Names& values);

    std::set<Folding> foldings_;
};

}  // namespace espalier
