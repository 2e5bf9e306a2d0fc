// One column of a table. A plainly written number is kept as its value and the way that it was spelt, in nine
// bytes. Any other cell is a word, and equal words are mostly kept once.
#pragma once

#include <optional>
#include <set>
#include <span>
#include <unordered_map>

#include "core/data/table/values/cells.h"
#include "core/samples/text_column.h"

namespace espalier {

class Column {
public:
    static constexpr int32_t kChunkRows = 4096;

    struct Cell {
        double value;
        uint8_t spelling;

        bool isWord() const { return spelling == kWord; }
        int32_t word() const { return static_cast<int32_t>(value); }
        /// Whether `value` is what a reader who expects this mark would make of it.
        bool readsAs(DecimalMark mark) const {
            return spelling == 0 || (spelling & kCertain) != 0 ||
                   ((spelling & kComma) != 0) == (mark == DecimalMark::Comma);
        }
    };

    /// Of the numbers, those that make sense with one mark only, and the first like 1,234 that does with
    /// both.
    struct Marks {
        int64_t point = 0, comma = 0;
        std::optional<int32_t> ambiguous;
    };

    std::string name;
    /// Its index in the file, from 0.
    int position = 0;

    /// Any thread may parse; only appending changes a column. A word's value is not yet set.
    static Cell parse(std::string_view cell);
    /// Splits a line that has no quotes and no break, and parses its cells. False if they do not fill the
    /// spans.
    static bool parseLine(std::string_view line, char separator, std::span<std::string_view> texts,
                          std::span<Cell> cells);
    /// A `certain` number was stored as one, so no decimal mark applies to it.
    void append(std::string_view cell, bool certain = false);
    void appendParsed(std::span<const double> values, std::span<const uint8_t> spellings);
    void appendWord(std::string_view cell);
    /// Remembers how a word stood in the file, with blanks around it. An export is given it in that form.
    void notePadded(std::string_view raw);
    /// NaN and the infinities are missing.
    void appendNumber(double value);
    /// Frees what only appending needs.
    void finish() { wordIndices_ = decltype(wordIndices_)(); }

    int32_t size() const { return size_; }
    Cell operator[](int32_t row) const {
        const Chunk& chunk = chunks_[row / kChunkRows];
        return {chunk.values[row % kChunkRows], chunk.spellings[row % kChunkRows]};
    }
    double valueAt(uint32_t row) const { return chunks_[row / kChunkRows].values[row % kChunkRows]; }
    /// As in the file, but for the spelling of exponents and of digits past the fifteenth.
    std::string text(int32_t row) const;
    bool isEmptyAt(int32_t row) const { return (*this)[row].isWord() && words_[(*this)[row].word()].empty(); }
    /// Whether every cell is a number that this mark reads as it is stored.
    bool isAllNumbers(DecimalMark mark) const {
        return numbers_ == size_ && !(mark == DecimalMark::Point ? hasComma_ : hasPoint_);
    }
    bool isBlank() const { return numbers_ == 0 && words_.isBlank(); }
    const TextColumn& words() const { return words_; }
    const std::set<std::string, std::less<>>& padded() const { return padded_; }
    const Marks& marks() const { return marks_; }
    uint64_t hash() const;

    /// Where a column's values went when its cells were released: into the samples' numbers, less the origin.
    struct Moved {
        int64_t index;
        double origin;
    };
    std::optional<Moved> moved;
    /// Frees the chunk that holds this row.
    void release(int32_t row) { chunks_[row / kChunkRows] = {}; }

private:
    // Otherwise a spelling is the count of decimal places, perhaps with kComma or kCertain.
    static constexpr uint8_t kWord = 0xff, kCertain = 0x80, kComma = 0x40, kShortest = 0x3f;

    struct Chunk {
        std::vector<double> values;
        std::vector<uint8_t> spellings;
    };
    struct TextHash : std::hash<std::string_view> {
        using is_transparent = void;  // NOLINT(readability-identifier-naming): the library's name.
    };

    struct Digits;

    static Cell valueOf(const Digits& digits, std::string_view cell);
    Chunk& openChunk();
    void add(Cell cell);
    void countMarks(std::span<const double> values, std::span<const uint8_t> spellings);

    std::vector<Chunk> chunks_;
    TextColumn words_;
    std::set<std::string, std::less<>> padded_;
    std::unordered_map<std::string, int32_t, TextHash, std::equal_to<>> wordIndices_;
    int32_t size_ = 0, numbers_ = 0;
    Marks marks_;
    bool hasPoint_ = false, hasComma_ = false;
};

}  // namespace espalier
