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

/// The digits with which a text begins, and the decimal mark among them.
struct Column::Digits {
    size_t sign, mark, end;
    uint64_t value = 0;

    Digits(std::string_view text, char separator) : sign(text.starts_with('-') ? 1 : 0), end(sign) {
        const auto take = [&] {
            for (; end < text.size() && text[end] >= '0' && text[end] <= '9'; ++end)
                value = value * 10 + (text[end] - '0');
        };
        take();
        mark = end;
        if (end == text.size() || (text[end] != '.' && text[end] != ',') || text[end] == separator) return;
        ++end;
        take();
    }
};

// A plain number is like -12, 0.5, 3,25 or 1.5e-3. Not 007, +1, .5 or 12E3, which may be codes.
[[gnu::always_inline]] inline Column::Cell Column::valueOf(const Digits& digits, std::string_view cell) {
    constexpr Cell kNoNumber{0, kWord};
    const bool marked = digits.end > digits.mark, exponent = digits.end < cell.size();
    const size_t whole = digits.mark - digits.sign, decimals = marked ? digits.end - digits.mark - 1 : 0;
    if (whole == 0 || (whole > 1 && cell[digits.sign] == '0') || cell.size() > kLongestNumber)
        return kNoNumber;
    const bool exact = !exponent && whole + decimals <= kExactDigits;
    if (decimals == 0 && (marked || !exact)) return kNoNumber;
    const bool comma = marked && cell[digits.mark] == ',';
    const auto spelling = static_cast<uint8_t>((exponent ? kShortest : decimals) | (comma ? kComma : 0));
    if (exact) {
        // Signs come at random, so a branch on them would be guessed wrong half of the time.
        static constexpr std::array<double, 2> kSigns{1, -1};
        return {static_cast<double>(static_cast<int64_t>(digits.value)) / kPowersOfTen[decimals] *
                    kSigns[digits.sign],
                spelling};
    }
    std::array<char, kLongestNumber> letters;
    if (comma) {
        std::ranges::copy(cell, letters.data());
        letters[digits.mark] = '.';
        cell = {letters.data(), cell.size()};
    }
    double value = 0;
    const auto [end, problem] = std::from_chars(cell.begin(), cell.end(), value);
    return problem == std::errc() && end == cell.end() ? Cell{value, spelling} : kNoNumber;
}

Column::Cell Column::parse(std::string_view cell) { return valueOf(Digits(cell, 0), cell); }

bool Column::parseLine(std::string_view line, char separator, std::span<std::string_view> texts,
                       std::span<Cell> cells) {
    for (size_t index = 0; index < cells.size(); ++index) {
        const Digits digits(line, separator);
        const bool endsThere = digits.end == line.size() || line[digits.end] == separator;
        const std::string_view text =
            line.substr(0, endsThere ? digits.end : line.find(separator, digits.end));
        texts[index] = text;
        cells[index] = endsThere ? valueOf(digits, text) : parse(trimmed(text));
        if (text.size() == line.size()) return index + 1 == cells.size();
        line.remove_prefix(text.size() + 1);
    }
    return false;
}

inline Column::Chunk& Column::openChunk() {
    if (size_ % kChunkRows == 0) {
        Chunk& chunk = chunks_.emplace_back();
        if (chunks_.size() > 1) {
            chunk.values.reserve(kChunkRows);
            chunk.spellings.reserve(kChunkRows);
        }
    }
    return chunks_.back();
}

inline void Column::add(Cell cell) {
    Chunk& chunk = openChunk();
    chunk.values.push_back(cell.value);
    chunk.spellings.push_back(cell.spelling);
    ++size_;
}

void Column::append(std::string_view cell, bool certain) {
    const Cell parsed = parse(cell);
    if (parsed.isWord()) return appendWord(cell);
    if (!certain || parsed.spelling == 0 || (parsed.spelling & kComma) != 0)
        return appendParsed({&parsed.value, 1}, {&parsed.spelling, 1});
    ++numbers_;
    add({parsed.value, static_cast<uint8_t>(parsed.spelling | kCertain)});
}

void Column::countMarks(std::span<const double> values, std::span<const uint8_t> spellings) {
    int32_t marked = 0, commas = 0, thousands = 0;
    for (const uint8_t spelling : spellings) {
        marked += spelling != 0 ? 1 : 0;
        commas += (spelling & kComma) != 0 ? 1 : 0;
        thousands += (spelling & kShortest) == 3 ? 1 : 0;
    }
    hasComma_ = hasComma_ || commas > 0;
    hasPoint_ = hasPoint_ || marked > commas;
    marks_.comma += commas;
    marks_.point += marked - commas;
    for (size_t index = 0; thousands > 0 && index < values.size(); ++index) {
        if ((spellings[index] & kShortest) != 3 || std::abs(values[index]) < 1 ||
            std::abs(values[index]) >= 1000)
            continue;
        --((spellings[index] & kComma) != 0 ? marks_.comma : marks_.point);
        if (!marks_.ambiguous) marks_.ambiguous = size_ + index;
    }
}

void Column::appendParsed(std::span<const double> values, std::span<const uint8_t> spellings) {
    countMarks(values, spellings);
    numbers_ += static_cast<int32_t>(values.size());
    for (size_t first = 0, count = 0; first < values.size(); first += count) {
        count = std::min<size_t>(values.size() - first, kChunkRows - size_ % kChunkRows);
        Chunk& chunk = openChunk();
        chunk.values.insert(chunk.values.end(), &values[first], &values[first] + count);
        chunk.spellings.insert(chunk.spellings.end(), &spellings[first], &spellings[first] + count);
        size_ += static_cast<int32_t>(count);
    }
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
    for (int32_t row = 0; const Chunk& chunk : chunks_) {
        for (size_t index = 0; index < chunk.values.size(); ++index) {
            const Cell cell{chunk.values[index], chunk.spellings[index]};
            hash += mix(row++, cell.isWord() ? ofWords[cell.word()] : std::bit_cast<uint64_t>(cell.value));
        }
    }
    return hash;
}

}  // namespace espalier
