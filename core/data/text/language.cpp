#include "core/data/text/language.h"

#include <set>

#include "core/data/text/words.h"
#include "core/samples/samples.h"

namespace espalier {

bool looksEnglish(const TextColumn& texts) {
    // Common in English, and rare in the languages that look most like it.
    static const std::set<std::string_view> kCommon{"the", "and", "of",   "to",   "it",   "you",
                                                    "my",  "for", "that", "this", "with", "what",
                                                    "how", "not", "are",  "have"};
    int64_t words = 0, common = 0;
    for (const int32_t row : someOf(allRows(static_cast<int32_t>(texts.size())), 200)) {
        for (const Word& word : wordsOf(texts[row], Folding::Own, 100)) {
            ++words;
            common += kCommon.contains(word.folded) ? 1 : 0;
        }
    }
    return 20 * common > words;
}

}  // namespace espalier
