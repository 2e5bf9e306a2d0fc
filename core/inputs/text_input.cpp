#include "core/inputs/text_input.h"

#include <charconv>

#include "core/inputs/input_kind.h"

namespace espalier {

namespace {

template <class Number>
std::string inHex(const std::vector<Number>& numbers) {
    std::string text;
    for (const Number number : numbers)
        fmt::format_to(std::back_inserter(text), "{:0{}x}", number, 2 * sizeof(Number));
    return text;
}

template <class Number>
std::vector<Number> fromHex(const std::string& text) {
    std::vector<Number> numbers(text.size() / 2 / sizeof(Number));
    for (const char* next = text.data(); Number & number : numbers) {
        const char* const end = next + 2 * sizeof(Number);
        if (std::from_chars(std::exchange(next, end), end, number, 16).ptr != end)
            throw Error("its vocabulary is damaged.");
    }
    return numbers;
}

/// TF-IDF, with a token counted once. Words and letter groups are scaled apart, or the many groups would
/// drown the few words.
Tensor weightsOfTokens(Tensor tokens, const TextInput& text) {
    const Vocabulary& known = *text.vocabulary;
    Numbers rarities(text.tokenCount());
    std::ranges::transform(known.rarities, rarities.begin(),
                           [](uint8_t steps) { return steps * Vocabulary::kRarityStep; });
    const Tensor rarity = reshape(
        gather(constant(*tokens.graph, std::move(rarities), {text.tokenCount(), 1}), tokens), tokens.shape());
    const Tensor isOfWords =
        less(cast(tokens), scalar(tokens, static_cast<double>(known.words + known.pairs)));
    const Tensor ofWords = rarity * isOfWords;
    const auto factorOf = [](Tensor part) { return 1 / sqrt(sum(part * part, {1}) * 2 + 1e-6); };
    return rarity * select(isOfWords, factorOf(ofWords), factorOf(rarity - ofWords));
}

}  // namespace

Preprocessed TextInput::preprocess(Graph& graph, const std::string& feed) const {
    const Tensor words = input(graph, wordsFeed(feed), {kBatch, mostWords}, DType::Int32);
    // An empty text has one step of zeros.
    const Tensor isThere = map(
        Function::Max, {less(scalar(graph, -0.5), cast(words)), less(arange(words, 1), scalar(graph, 0.5))});
    Preprocessed text{.values = words,
                      .vocabulary = wordCount(),
                      .words = WordSequence{words, reshape(isThere, {kBatch, mostWords, 1}), wordCount()}};
    if (hasPieces()) return text;
    text.values = input(graph, feed, {kBatch, mostTokens}, DType::Int32);
    text.vocabulary = tokenCount();
    text.factors = weightsOfTokens(text.values, *this);
    return text;
}

bool TextInput::operator==(const TextInput& other) const {
    return std::tie(mostTokens, mostWords, isOfFiles) ==
               std::tie(other.mostTokens, other.mostWords, other.isOfFiles) &&
           (vocabulary == other.vocabulary || *vocabulary == *other.vocabulary);
}

Json textJson(const TextInput& text) {
    const Vocabulary& known = *text.vocabulary;
    Json json{{"most_words", text.mostWords}, {"of_files", text.isOfFiles}};
    json.update(text.hasPieces() ? Json{{"pieces", known.pieces}}
                                 : Json{{"most_tokens", text.mostTokens},
                                        {"words", known.words},
                                        {"pairs", known.pairs},
                                        {"hashes", inHex(known.hashes)},
                                        {"rarities", inHex(known.rarities)}});
    return json;
}

TextInput readTextInput(const Json& json) {
    const auto known = std::make_shared<const Vocabulary>(
        Vocabulary{.hashes = fromHex<uint32_t>(json.value("hashes", "")),
                   .rarities = fromHex<uint8_t>(json.value("rarities", "")),
                   .words = json.value("words", int64_t{0}),
                   .pairs = json.value("pairs", int64_t{0}),
                   .pieces = json.value("pieces", Names())});
    TextInput text{.vocabulary = known,
                   .mostTokens = json.value("most_tokens", int64_t{0}),
                   .mostWords = json.at("most_words"),
                   .isOfFiles = json.at("of_files")};
    const auto isWithin = [](int64_t value, int64_t least, int64_t most) {
        return value >= least && value <= most;
    };
    const auto count = std::ssize(known->hashes);
    if (std::ssize(known->rarities) != count || !isWithin(known->words, 0, count) ||
        !isWithin(known->pairs, 0, count - known->words) ||
        !isWithin(text.mostWords, 2, TextInput::kMostWords) ||
        !isWithin(text.mostTokens, text.hasPieces() ? 0 : 1, TextInput::kMostTokens))
        throw Error("its vocabulary is damaged.");
    return text;
}

}  // namespace espalier
