#include "core/data/text/near_repeats.h"

#include <algorithm>
#include <cctype>
#include <unordered_map>

#include "core/base/parallel.h"
#include "core/base/random.h"
#include "core/data/text/words.h"

namespace espalier {

namespace {

/// A sorted hash of each pair of words in a row.
std::vector<uint64_t> pairsIn(std::string_view text) {
    constexpr size_t kMostWordsCompared = 500;
    std::vector<uint64_t> pairs;
    uint64_t before = 0;
    for (Word& word : wordsOf(text, Folding::Own, kMostWordsCompared)) {
        if (std::ispunct(static_cast<unsigned char>(word.folded.front())) != 0) continue;
        const bool isLongNumber =
            word.folded.size() > 3 && word.folded.find_first_not_of("0123456789") == std::string::npos;
        const uint64_t own = isLongNumber ? 1 : hashBytes(word.folded);
        pairs.push_back(mix(mix(0, std::exchange(before, own)), own));
    }
    if (!pairs.empty()) pairs.push_back(before);
    std::ranges::sort(pairs);
    pairs.erase(std::unique(pairs.begin(), pairs.end()), pairs.end());
    return pairs;
}

bool shareMost(const std::vector<uint64_t>& some, const std::vector<uint64_t>& others) {
    const auto shared = static_cast<size_t>(
        std::ranges::count_if(some, [&](uint64_t pair) { return std::ranges::binary_search(others, pair); }));
    return 10 * shared >= 8 * (some.size() + others.size() - shared);
}

/// MinHash: two sets have the same least hash about as often as they share a member.
uint64_t bandOf(const std::vector<uint64_t>& pairs, uint64_t band) {
    constexpr uint64_t kHashes = 4;
    uint64_t key = band;
    for (uint64_t hash = band * kHashes; hash < (band + 1) * kHashes; ++hash) {
        uint64_t least = UINT64_MAX;
        for (const uint64_t pair : pairs) least = std::min(least, mix(pair, hash));
        key = mix(key, least);
    }
    return key;
}

}  // namespace

Rows firstNearRepeats(const std::vector<std::string_view>& texts) {
    constexpr size_t kBands = 8;
    std::vector<std::vector<uint64_t>> pairs(texts.size());
    std::vector<std::array<uint64_t, kBands>> bands(texts.size());
    forEachInParallel(std::ssize(texts), [&](int64_t index) {
        pairs[index] = pairsIn(texts[index]);
        for (size_t band = 0; band < kBands; ++band) bands[index][band] = bandOf(pairs[index], band);
    });
    Rows firsts = allRows(static_cast<int32_t>(texts.size()));
    // Only originals are listed, so that small steps do not chain unlike texts together.
    std::unordered_map<uint64_t, int32_t> originals;
    for (int32_t index = 0; index < std::ssize(texts); ++index) {
        if (pairs[index].empty()) continue;
        for (const uint64_t key : bands[index]) {
            const auto found = originals.find(key);
            if (found != originals.end() && found->second < firsts[index] &&
                shareMost(pairs[index], pairs[found->second]))
                firsts[index] = found->second;
        }
        if (firsts[index] != index) continue;
        for (const uint64_t key : bands[index]) originals.try_emplace(key, index);
    }
    return firsts;
}

}  // namespace espalier
