#include "core/analysis/word_shares.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/base/text.h"
#include "core/data/text/text_fields.h"
#include "core/data/text/words.h"

namespace espalier {

namespace {

constexpr size_t kMostRuns = 100, kTextsAtOnce = 2000;

std::vector<WordShare> runsOfWords(const std::string& text, const TextInput& input) {
    std::vector<Word> words = wordsOf(text, Folding::Own, input.mostWords);
    // One character may stand for several words, as ½ does.
    words.erase(
        std::unique(words.begin(), words.end(), [](const Word& a, const Word& b) { return b.begin < a.end; }),
        words.end());
    const auto each = static_cast<size_t>(divideUp(std::ssize(words), kMostRuns));
    std::vector<WordShare> runs;
    for (size_t first = 0; first < words.size(); first += each)
        runs.push_back({words[first].begin, words[std::min(first + each, words.size()) - 1].end, 0});
    return runs;
}

/// Probabilities flatten out near 0 and 1, where log-odds do not.
double strengthOf(std::span<const double> prediction, size_t value, const TargetSchema& target) {
    if (!target.units().empty() || target.isAnomaly()) return prediction[value];
    double others = 0;
    for (size_t index = 0; index < prediction.size(); ++index)
        others += index == value ? 0 : prediction[index];
    const double against = target.classes.empty() ? std::max(1 - prediction[value], 1e-7) : others;
    return std::log(std::max(prediction[value], 1e-30) / std::max(against, 1e-30));
}

/// All of `found` are of that text.
void fillShares(std::span<TextShares> found, size_t text, const Model& model, const Samples& samples,
                std::optional<size_t> value, const Device& device) {
    Rows rows;
    TextColumn shortened;
    for (const TextShares& own : found) {
        rows.insert(rows.end(), own.words.size() + 1, own.row);
        shortened.append(own.text);
        for (const WordShare& word : own.words)
            shortened.append(own.text.substr(0, word.begin) + ' ' + own.text.substr(word.end));
    }
    Samples variants = viewOf(samples, rows);
    for (Field& field : encodeTexts(model.schema.inputs.front(), text, shortened).fields)
        variants.field(field.name) = field;
    const Numbers predicted = predictExactly(model, variants, device).values;
    const TargetSchema& target = model.schema.target;
    const size_t width = predicted.size() / rows.size();
    size_t next = 0;
    for (TextShares& own : found) {
        const std::span whole = std::span(predicted).subspan(width * next++, width);
        own.value = value.value_or(
            target.units().empty() ? static_cast<size_t>(chosenClass(whole, model.threshold)) : 0);
        own.prediction = whole[own.value];
        for (WordShare& word : own.words)
            word.share = strengthOf(whole, own.value, target) -
                         strengthOf(std::span(predicted).subspan(width * next++, width), own.value, target);
    }
}

}  // namespace

std::vector<TextShares> wordShares(const Model& model, const Samples& samples, const Rows& rows,
                                   std::optional<size_t> value, const Device& device,
                                   const OnProgress& onProgress) {
    const std::span texts = textsOf(model.schema.inputs.front());
    std::vector<TextShares> all;
    for (size_t text = 0; text < texts.size(); ++text) {
        size_t done = all.size(), variants = 0;
        for (const int32_t& row : rows) {
            TextShares& own =
                all.emplace_back(TextShares{row, texts[text].name, std::string(samples.texts.at(text)[row])});
            own.words = runsOfWords(own.text, texts[text].text.value());
            variants += own.words.size() + 1;
            if (variants < kTextsAtOnce && &row != &rows.back()) continue;
            if (onProgress)
                onProgress(static_cast<double>(done) / static_cast<double>(rows.size() * texts.size()));
            fillShares(std::span(all).subspan(done), text, model, samples, value, device);
            std::tie(done, variants) = std::pair(all.size(), 0);
        }
    }
    // Row by row, in the order in which they were given.
    std::vector<TextShares> byRow;
    byRow.reserve(all.size());
    for (size_t index = 0; index < all.size(); ++index)
        byRow.push_back(std::move(all[index % texts.size() * rows.size() + index / texts.size()]));
    return byRow;
}

std::vector<TellingWord> tellingWords(const std::vector<TextShares>& shares, const TargetSchema& target,
                                      size_t most) {
    std::map<std::tuple<size_t, std::string, std::string>, std::pair<std::set<int32_t>, double>> totals;
    for (const TextShares& own : shares) {
        for (const WordShare& word : own.words) {
            auto& [rows, total] =
                totals[{own.value, own.column, foldCase(own.text.substr(word.begin, word.end - word.begin))}];
            rows.insert(own.row);
            total += word.share;
        }
    }
    std::vector<TellingWord> all, telling;
    for (const auto& [key, found] : totals) {
        const auto& [value, column, word] = key;
        all.push_back({column, word, value, std::ssize(found.first),
                       found.second / static_cast<double>(found.first.size())});
    }
    if (target.units().empty()) std::erase_if(all, [](const TellingWord& word) { return word.share <= 0; });
    std::set<size_t> haveCommonWords;
    for (const TellingWord& word : all) {
        if (word.texts > 1) haveCommonWords.insert(word.value);
    }
    std::erase_if(all, [&](const TellingWord& word) {
        return word.texts == 1 && haveCommonWords.contains(word.value);
    });
    std::ranges::stable_sort(all, {}, [](const TellingWord& word) {
        return std::pair(word.value, -std::abs(word.share) * static_cast<double>(word.texts));
    });
    std::map<size_t, size_t> taken;
    std::ranges::copy_if(all, std::back_inserter(telling),
                         [&](const TellingWord& word) { return taken[word.value]++ < most; });
    return telling;
}

}  // namespace espalier
