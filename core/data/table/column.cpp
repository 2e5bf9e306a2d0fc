#include "core/data/table/column.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>

#include <fmt/core.h>

#include "core/graph/random.h"

namespace espalier {
namespace {

/// A double holds this many digits exactly, and so a quotient of two such numbers is rightly rounded.
constexpr int kExactDigits = 15;
constexpr std::array<double, kExactDigits + 1> kPowersOfTen{1,   1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                            1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
constexpr size_t kLongestNumber = 40;
/// A column with more words than this is ids or free text, and looking for repeats would only cost memory.
constexpr size_t kMostSharedWords = 1 << 15;

struct Plain {
    double value;
    int wholeDigits, decimals;
    bool comma, exponent;
};

/// -12, 0.5, 3,25 or 1.5e-3. Not 007, +1, .5 or 12E3, which may be codes and must keep their spelling.
std::optional<Plain> plainNumber(std::string_view cell) {
    if (cell.empty() || cell.size() > kLongestNumber) return std::nullopt;
    const bool negative = cell[0] == '-';
    size_t place = negative ? 1 : 0;
    uint64_t digits = 0;
    const auto takeDigits = [&] {
        const size_t start = place;
        for (; place < cell.size() && cell[place] >= '0' && cell[place] <= '9'; ++place)
            digits = digits * 10 + (cell[place] - '0');
        return static_cast<int>(place - start);
    };
    Plain plain{.wholeDigits = takeDigits()};
    if (plain.wholeDigits == 0 || (plain.wholeDigits > 1 && cell[negative ? 1 : 0] == '0'))
        return std::nullopt;
    const size_t mark = place;
    if (place < cell.size()) {
        plain.comma = cell[place] == ',';
        if (!plain.comma && cell[place] != '.') return std::nullopt;
        ++place;
        plain.decimals = takeDigits();
        plain.exponent = place < cell.size();
        if (plain.decimals == 0) return std::nullopt;
    }
    if (!plain.exponent && plain.wholeDigits + plain.decimals <= kExactDigits) {
        const double size = static_cast<double>(digits) / kPowersOfTen[plain.decimals];
        plain.value = negative ? -size : size;
        return plain;
    }
    if (plain.decimals == 0) return std::nullopt;
    std::array<char, kLongestNumber> letters;
    char* const last = std::ranges::copy(cell, letters.data()).out;
    letters[mark] = '.';
    const auto [end, problem] = std::from_chars(letters.data(), last, plain.value);
    return problem == std::errc() && end == last ? std::optional(plain) : std::nullopt;
}

}  // namespace

void Column::add(Cell cell) {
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

void Column::append(std::string_view cell) {
    const std::optional<Plain> plain = plainNumber(cell);
    if (!plain) return appendWord(cell);
    if (plain->decimals == 3 && plain->wholeDigits <= 3 && !plain->exponent && std::abs(plain->value) >= 1) {
        if (!marks_.ambiguous) marks_.ambiguous = size_;
    } else if (plain->decimals > 0) {
        ++(plain->comma ? marks_.comma : marks_.point);
    }
    ++numbers_;
    add({plain->value, static_cast<uint8_t>((plain->exponent ? kShortest : plain->decimals) |
                                            (plain->comma ? kComma : 0))});
}

void Column::appendWord(std::string_view cell) {
    const auto known = wordPlaces_.find(cell);
    if (known != wordPlaces_.end()) return add({static_cast<double>(known->second), kWord});
    const auto place = static_cast<int32_t>(words_.size());
    if (wordPlaces_.size() < kMostSharedWords) wordPlaces_.emplace(cell, place);
    words_.append(cell);
    add({static_cast<double>(place), kWord});
}

void Column::appendNumber(double value) {
    if (!std::isfinite(value)) return appendWord("");
    const bool whole = value == std::floor(value) && std::abs(value) < kPowersOfTen.back();
    marks_.point += whole ? 0 : 1;
    ++numbers_;
    add({value, whole ? uint8_t{0} : kShortest});
}

std::string Column::text(int32_t row) const {
    const Cell cell = (*this)[row];
    if (cell.isWord()) return std::string(words_[cell.word()]);
    const int decimals = cell.spelling & ~kComma;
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
        hash = mix(hash, cell.isWord() ? ofWords[cell.word()] : std::bit_cast<uint64_t>(cell.value));
    }
    return hash;
}

}  // namespace espalier
