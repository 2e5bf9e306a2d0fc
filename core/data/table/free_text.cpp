#include "core/data/table/free_text.h"

#include <QRegularExpression>
#include <algorithm>
#include <numeric>
#include <set>
#include <unordered_map>

#include "core/base/random.h"
#include "core/data/text/tokeniser.h"

namespace espalier {

namespace {

constexpr size_t kCellsLookedAt = 300;

QStringList someCells(const Column& column) {
    QStringList cells;
    for (const int32_t row : someOf(allRows(column.size()), kCellsLookedAt)) {
        if (!column.isEmptyAt(row)) cells << QString::fromStdString(column.text(row)).left(1000);
    }
    return cells;
}

/// For each row, the features that it has, numbered from 0.
struct FeatureLists {
    explicit FeatureLists(size_t rows) : ofRows(rows) {}

    void add(size_t row, uint64_t key) {
        ofRows[row].push_back(numbers.try_emplace(key, numbers.size()).first->second);
    }

    std::vector<std::vector<size_t>> ofRows;
    std::unordered_map<uint64_t, size_t> numbers;
};

using Vectors = std::vector<Numbers>;

/// By least squares. Each row's prediction is from the other folds.
Vectors heldOutPredictions(const FeatureLists& features, const Vectors& wanted,
                           const std::vector<uint64_t>& folds, int passes) {
    const size_t width = wanted.front().size();
    Vectors predicted(wanted.size());
    for (const uint64_t fold : std::set(folds.begin(), folds.end())) {
        Vectors weights(features.numbers.size(), Numbers(width));
        const auto predict = [&](size_t row) {
            Numbers sums(width);
            for (const size_t feature : features.ofRows[row])
                std::ranges::transform(sums, weights[feature], sums.begin(), std::plus());
            return sums;
        };
        for (int pass = 0; pass < passes; ++pass) {
            for (size_t row = 0; row < wanted.size(); ++row) {
                if (folds[row] == fold) continue;
                Numbers steps = predict(row);
                const double rate = 0.3 / (1 + pass) / static_cast<double>(features.ofRows[row].size() + 1);
                std::ranges::transform(wanted[row], steps, steps.begin(),
                                       [&](double truth, double sum) { return rate * (truth - sum); });
                for (const size_t feature : features.ofRows[row])
                    std::ranges::transform(weights[feature], steps, weights[feature].begin(), std::plus());
            }
        }
        for (size_t row = 0; row < wanted.size(); ++row) {
            if (folds[row] == fold) predicted[row] = predict(row);
        }
    }
    return predicted;
}

/// From 0 to 1 for numbers, so that a few huge ones decide nothing. A category gives its code.
Numbers ranksOf(const StudiedColumn& column, const Rows& rows) {
    const Numbers sorted = column.hasNumbers() ? sortedValues(column.numbers, rows) : Numbers();
    Numbers ranks;
    for (const int32_t row : rows) {
        const double value = column.valueAt(row);
        ranks.push_back(std::isnan(value) ? -1
                        : !column.hasNumbers()
                            ? value
                            : static_cast<double>(std::ranges::lower_bound(sorted, value) - sorted.begin()) /
                                  static_cast<double>(sorted.size()));
    }
    return ranks;
}

/// Less their mean. Very many classes share a few places.
Vectors targetsOf(const StudiedColumn& target, const Rows& rows) {
    const auto width =
        static_cast<size_t>(target.hasNumbers() ? 1 : std::clamp<int64_t>(target.distinct, 1, 16));
    Vectors targets;
    Numbers means(width);
    for (const double rank : ranksOf(target, rows)) {
        const size_t index = target.hasNumbers() ? 0 : static_cast<size_t>(rank + 1) % width;
        means[index] += (targets.emplace_back(width)[index] = target.hasNumbers() ? rank : 1) /
                        static_cast<double>(rows.size());
    }
    for (Numbers& own : targets) std::ranges::transform(own, means, own.begin(), std::minus());
    return targets;
}

}  // namespace

bool holdsProse(const Column& column) {
    // A word before a blank, or two characters of a script that has no blanks.
    static const QRegularExpression kWord(
        R"(\pL[.!?:]?\s|[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]{2})");
    const QStringList cells = someCells(column);
    int64_t words = 0;
    for (const QString& cell : cells) {
        for (QRegularExpressionMatchIterator found = kWord.globalMatch(cell); found.hasNext(); found.next())
            ++words;
    }
    const auto different = std::ssize(std::set(cells.begin(), cells.end()));
    return 2 * words >= 3 * cells.size() && different >= 6 && 2 * different > cells.size();
}

bool holdsWords(const Column& column) {
    const QString all = someCells(column).join("");
    return std::ranges::count_if(all, [](QChar letter) { return letter.isLetter(); }) >
           5 * std::ranges::count_if(all, [](QChar letter) { return letter.isDigit(); });
}

bool helpsToPredict(const Column& cells, const StudiedColumn& target,
                    const std::vector<const StudiedColumn*>& others, const Rows& rows) {
    constexpr size_t kRowsTried = 4000, kWordsRead = 200, kFolds = 4, kMostOthers = 200;
    constexpr double kBinsOfANumber = 8, kLeastDeviations = 3, kLeastShare = 0.015;
    Rows some = someOf(rows, kRowsTried);
    if (some.empty()) return false;
    RandomSequence(1).shuffle(some);
    FeatureLists ofOthers(some.size()), ofText(some.size());
    std::vector<uint64_t> folds;
    for (size_t index = 0; index < some.size(); ++index) {
        const std::string text = cells.text(some[index]);
        folds.push_back(mix(0, text.empty() ? index : hashBytes(text)) % kFolds);
        for (const Token& token : tokensOf(wordsOf(text, Folding::Own, kWordsRead))) {
            if (token.kind == TokenKind::Word) ofText.add(index, token.hash);
        }
    }
    for (size_t number = 0; number < std::min(others.size(), kMostOthers); ++number) {
        for (size_t index = 0; const double rank : ranksOf(*others[number], some))
            ofOthers.add(index++,
                         mix(mix(0, number),
                             std::llround(others[number]->hasNumbers() ? rank * kBinsOfANumber : rank)));
    }
    Vectors left = targetsOf(target, some);
    for (size_t index = 0; const Numbers& explained : heldOutPredictions(ofOthers, left, folds, 20)) {
        std::ranges::transform(left[index], explained, left[index].begin(), std::minus());
        ++index;
    }
    const auto dot = [](const Numbers& a, const Numbers& b) {
        return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
    };
    double agreement = 0, variance = 0, ofGuesses = 0, ofLeft = 0;
    for (size_t index = 0; const Numbers& guess : heldOutPredictions(ofText, left, folds, 3)) {
        const Numbers& own = left[index++];
        agreement += dot(guess, own);
        variance += std::pow(dot(guess, own), 2);
        ofGuesses += dot(guess, guess);
        ofLeft += dot(own, own);
    }
    return agreement > kLeastDeviations * std::sqrt(variance) &&
           agreement * agreement > kLeastShare * ofGuesses * ofLeft;
}

}  // namespace espalier
