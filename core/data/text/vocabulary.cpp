#include "core/data/text/vocabulary.h"

#include <algorithm>
#include <cmath>
#include <unordered_set>

#include "core/data/images/cache_folder.h"
#include "core/data/io/files.h"
#include "core/data/io/text_reader.h"
#include "core/data/text/tokeniser.h"

namespace espalier {

namespace {

constexpr size_t kMostKept = 200'000, kMostBytesCounted = 30'000'000;

struct TokenCount {
    Token token;
    int32_t texts = 0, lastText = -1;
};

/// Without copies, and of very many only some.
std::vector<std::string_view> differentTexts(const TextColumn& texts, const Rows& rows) {
    size_t bytes = 1;
    for (const int32_t row : rows) bytes += texts[row].size();
    std::unordered_set<std::string_view> seen;
    std::vector<std::string_view> different;
    for (const int32_t row : someOf(rows, std::max<size_t>(100, rows.size() * kMostBytesCounted / bytes))) {
        if (!texts[row].empty() && seen.insert(texts[row]).second) different.push_back(texts[row]);
    }
    return different;
}

/// With room for a longer one later.
int64_t lengthFor(size_t longest, int64_t least, int64_t most) {
    return std::clamp(roundUp(static_cast<int64_t>(longest + longest / 4), 16), least, most);
}

Vocabulary commonTokens(const std::unordered_map<uint32_t, TokenCount>& counts, size_t texts) {
    std::vector<TokenCount> kept;
    for (const auto& [hash, count] : counts) {
        if (count.texts > 1) kept.push_back(count);
    }
    std::ranges::sort(kept, {},
                      [](const TokenCount& count) { return std::pair(-count.texts, count.token.hash); });
    kept.resize(std::min(kept.size(), kMostKept));
    std::ranges::sort(kept, {},
                      [](const TokenCount& count) { return std::pair(count.token.kind, count.token.hash); });
    Vocabulary vocabulary;
    for (const TokenCount& count : kept) {
        const double rarity = 1 + std::log(static_cast<double>(1 + texts) / (1 + count.texts));
        vocabulary.hashes.push_back(count.token.hash);
        vocabulary.rarities.push_back(static_cast<uint8_t>(std::lround(rarity / Vocabulary::kRarityStep)));
        vocabulary.words += count.token.kind == TokenKind::Word ? 1 : 0;
        vocabulary.pairs += count.token.kind == TokenKind::Pair ? 1 : 0;
    }
    return vocabulary;
}

}  // namespace

TextInput fitTokens(const TextColumn& texts, const Rows& training, int64_t mostWords) {
    constexpr int64_t kLeastWords = 128, kUsualMostWords = 2000, kLeastTokens = 512;
    const std::vector<std::string_view> different = differentTexts(texts, training);
    std::unordered_map<uint32_t, TokenCount> counts;
    size_t longest = 0, richest = 0;
    for (int32_t index = 0; index < std::ssize(different); ++index) {
        const std::vector<Word> words =
            wordsOf(different[index], Folding::Own, mostWords > 0 ? mostWords : kUsualMostWords);
        size_t tokens = 0;
        for (const Token& token : tokensOf(words)) {
            TokenCount& count = counts.try_emplace(token.hash, token).first->second;
            if (std::exchange(count.lastText, index) == index) continue;
            ++count.texts;
            ++tokens;
        }
        longest = std::max(longest, words.size());
        richest = std::max(richest, tokens);
    }
    // A stated length holds for later texts too. A word has about eight tokens that its text has not had yet.
    if (mostWords > 0) richest = std::max<size_t>(richest, 8 * mostWords);
    return {.vocabulary = std::make_shared<const Vocabulary>(commonTokens(counts, different.size())),
            .mostTokens = lengthFor(richest, kLeastTokens, TextInput::kMostTokens),
            .mostWords = mostWords > 0 ? mostWords : lengthFor(longest, kLeastWords, kUsualMostWords)};
}

TextInput fitPieces(const TextColumn& texts, const Rows& training, int64_t mostWords,
                    const std::string& network) {
    constexpr int64_t kLeastPieces = 64, kUsualMostPieces = 256;
    const Path file = pretrainedFolder(Path(network).filename()) / kPiecesFile;
    if (!std::filesystem::is_regular_file(file))
        throw Error("data.tokeniser: the vocabulary of {} is not on this machine. Download it (espalier-cli "
                    "pretrained {}).",
                    inQuotes(network), network);
    Vocabulary vocabulary;
    TextReader reader(file);
    for (std::string_view line; !(line = reader.nextLine()).empty();)
        vocabulary.pieces.emplace_back(line.substr(0, line.find_first_of("\r\n")));
    TextInput input{.vocabulary = std::make_shared<const Vocabulary>(std::move(vocabulary)),
                    .mostWords = mostWords > 0 ? mostWords : kUsualMostPieces};
    if (mostWords > 0) return input;
    const Tokeniser tokenise(input);
    size_t longest = 0;
    for (const std::string_view text : differentTexts(texts, training))
        longest = std::max(longest, tokenise(text).words.size());
    input.mostWords = lengthFor(longest, kLeastPieces, kUsualMostPieces);
    return input;
}

}  // namespace espalier
