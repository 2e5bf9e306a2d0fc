#include "core/data/text/text_fields.h"

#include <algorithm>

#include "core/base/parallel.h"
#include "core/data/text/tokeniser.h"

namespace espalier {

TextFields encodeTexts(const InputSchema& input, size_t text, const TextColumn& cells) {
    constexpr int64_t kAtOnce = 64;
    const TextInput& known = textsOf(input)[text].text.value();
    const Tokeniser tokenise(known);
    const auto count = static_cast<int64_t>(cells.size());
    const auto rows = std::make_shared<std::vector<Tokenised>>(count);
    forEachInParallel(divideUp(count, kAtOnce), [&](int64_t run) {
        for (int64_t row = run * kAtOnce; row < std::min(count, (run + 1) * kAtOnce); ++row) {
            Tokenised& own = (*rows)[row] = tokenise(cells[row]);
            own.tokens.shrink_to_fit();
        }
    });
    const auto padded = [&](std::vector<int32_t> Tokenised::* list) -> Field::Decoder<int32_t> {
        return [rows, list](int32_t row, std::span<int32_t> out) {
            std::fill(std::ranges::copy((*rows)[row].*list, out.begin()).out, out.end(), -1);
        };
    };
    const std::string feed = TableInput::textFeed(input, text);
    TextFields made{{{TextInput::wordsFeed(feed), known.mostWords, padded(&Tokenised::words)}}};
    if (!known.hasPieces()) made.fields.push_back({feed, known.mostTokens, padded(&Tokenised::tokens)});
    for (int32_t row = 0; row < count; ++row) {
        if ((*rows)[row].isCut) made.cut.push_back(row);
    }
    return made;
}

}  // namespace espalier
