#include "core/data/table/column.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>

#include <fmt/format.h>

#include "core/base/random.h"

namespace espalier {
namespace {

/// A double holds this many digits exactly, and so a quotient of two such numbers is rightly rounded.
constexpr size_t kExactDigits = 15;
constexpr std::array<double, kExactDigits + 1> kPowersOfTen{1,   1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                            1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
constexpr size_t kLongestNumber = 40;
/// A column with more words than this is ids or free text, and looking for repeats would only cost memory.
constexpr size_t kMostSharedWords = 1 << 15;

}  // namespace

// A plain number is like -12, 0.5, 3,25 or 1.5e-3. Not 007, +1, .5 or 12E3, which may be codes.
Column::Cell Column::parse(std::string_view cell) {
    constexpr Cell kNoNumber{0, kWord};
    if (cell.empty() || cell.size() > kLongestNumber) return kNoNumber;
    const size_t sign = cell[0] == '-' ? 1 : 0;
    size_t index = sign;
    int64_t digits = 0;
    const auto takeDigits = [&] {
        const size_t start = index;
        for (; index < cell.size() && cell[index] >= '0' && cell[index] <= '9'; ++index)
            digits = static_cast<int64_t>(static_cast<uint64_t>(digits) * 10 + (cell[index] - '0'));
        return index - start;
    };
    const size_t whole = takeDigits();
    if (whole == 0 || (whole > 1 && cell[sign] == '0')) return kNoNumber;
    const size_t mark = index;
    const bool marked = mark < cell.size();
    if (marked && cell[mark] != '.' && cell[mark] != ',') return kNoNumber;
    index += marked ? 1 : 0;
    const size_t decimals = takeDigits();
    const bool exponent = index < cell.size();
    const bool exact = !exponent && whole + decimals <= kExactDigits;
    if (decimals == 0 && (marked || !exact)) return kNoNumber;
    const auto spelling =
        static_cast<uint8_t>((exponent ? kShortest : decimals) | (marked && cell[mark] == ',' ? kComma : 0));
    if (exact) {
        // Signs come at random, so a branch on them would be guessed wrong half of the time.
        constexpr std::array<double, 2> kSigns{1, -1};
        return {static_cast<double>(digits) / kPowersOfTen[decimals] * kSigns[sign], spelling,
                decimals == 3 && whole <= 3 && cell[sign] != '0'};
    }
    std::array<char, kLongestNumber> letters;
    char* const last = std::ranges::copy(cell, letters.data()).out;
    letters[mark] = '.';
    double value = 0;
    const auto [end, problem] = std::from_chars(letters.data(), last, value);
    return problem == std::errc() && end == last ? Cell{value, spelling} : kNoNumber;
}

inline void Column::add(Cell cell) {
    if (size_++ % kChunkRows == 0) {
        Chunk& chunk = chunks_.emplace_back();
        if (chunks_.size() > 1) {
            chunk.values.reserve(kChunkRows);
            chunk.spellings.reserve(kChunkRows);
        }
    }
    chunks_.back().values.push_back(cell.value);
    chunks_.back().spellings.push_back(cell.spelling);
}

void Column::append(std::string_view cell, bool certain) {
    const Cell parsed = parse(cell);
    if (parsed.isWord()) return appendWord(cell);
    if (!certain || parsed.spelling == 0 || (parsed.spelling & kComma) != 0) return appendParsed(parsed);
    ++numbers_;
    add({parsed.value, static_cast<uint8_t>(parsed.spelling | kCertain)});
}

void Column::appendParsed(Cell number) {
    const bool comma = (number.spelling & kComma) != 0;
    if (number.spelling != 0) (comma ? hasComma_ : hasPoint_) = true;
    if (number.ambiguous && !marks_.ambiguous) marks_.ambiguous = size_;
    if (number.spelling != 0 && !number.ambiguous) ++(comma ? marks_.comma : marks_.point);
    ++numbers_;
    add(number);
}

void Column::appendWord(std::string_view cell) {
    const auto known = wordIndices_.find(cell);
    if (known != wordIndices_.end()) return add({static_cast<double>(known->second), kWord});
    const auto index = static_cast<int32_t>(words_.size());
    if (wordIndices_.size() < kMostSharedWords) wordIndices_.emplace(cell, index);
    words_.append(cell);
    add({static_cast<double>(index), kWord});
}

void Column::notePadded(std::string_view raw) {
    if (padded_.size() < kMostSharedWords && !padded_.contains(raw)) padded_.emplace(raw);
}

void Column::appendNumber(double value) {
    if (!std::isfinite(value)) return appendWord("");
    const bool whole = value == std::floor(value) && std::abs(value) < kPowersOfTen.back();
    marks_.point += whole ? 0 : 1;
    hasPoint_ = hasPoint_ || !whole;
    ++numbers_;
    add({value, whole ? uint8_t{0} : kShortest});
}

std::string Column::text(int32_t row) const {
    const Cell cell = (*this)[row];
    if (cell.isWord()) return std::string(words_[cell.word()]);
    const int decimals = cell.spelling & kShortest;
    std::string text =
        decimals == kShortest ? fmt::format("{}", cell.value) : fmt::format("{:.{}f}", cell.value, decimals);
    if ((cell.spelling & kComma) != 0) std::ranges::replace(text, '.', ',');
    return text;
}

uint64_t Column::hash() const {
    std::vector<uint64_t> ofWords(words_.size());
    for (size_t word = 0; word < ofWords.size(); ++word) ofWords[word] = hashBytes(words_[word]);
    uint64_t hash = hashBytes(name);
    for (int32_t row = 0; row < size_; ++row) {
        const Cell cell = (*this)[row];
        hash += mix(row, cell.isWord() ? ofWords[cell.word()] : std::bit_cast<uint64_t>(cell.value));
    }
    return hash;
}

}  // namespace espalier
