// Chess positions in the formats of the bullet trainer, and the features that a network sees of them.
#pragma once

#include <bit>
#include <optional>
#include <span>

#include "core/system/mapped_file.h"

namespace espalier {

constexpr int kChessFeatures = 768;
constexpr int kMostPieces = 32;

/// As it lies in a binary file, seen from the side to move.
struct ChessRecord {
    /// Bit 8 × rank + file.
    uint64_t occupancy;
    /// A nibble for each occupied square, low first: pawn to king are 0 to 5, plus 8 for the opponent's.
    std::array<uint8_t, 16> pieces;
    int16_t score;
    /// 0 a loss, 1 a draw, 2 a win.
    uint8_t result;
    uint8_t ownKing, otherKing;
    std::array<uint8_t, 3> spare;

    int pieceCount() const { return std::popcount(occupancy); }
    int pieceAt(int index) const { return pieces[index / 2] >> (4 * (index % 2)) & 15; }
    /// The mover's view or the opponent's, padded with -1.
    void writeFeatures(bool ofMover, std::span<int32_t> out) const;
};
static_assert(sizeof(ChessRecord) == 32 && std::endian::native == std::endian::little);

bool isChessBinary(const Path& path);
/// A line of "FEN | score | result", both from White's side.
ChessRecord parseChessLine(std::string_view text);

/// The positions of a file, each of which has been checked. A binary file is mapped, not read, so it may be
/// larger than memory.
class ChessRecords {
public:
    explicit ChessRecords(Path path);

    int32_t count() const { return count_; }
    /// Throws if the file has been cut since it was opened. Any thread may call it.
    ChessRecord operator[](int32_t row) const;

private:
    void mapBinary();
    ChessRecord mappedRecord(int32_t row) const;

    Path path_;
    std::optional<MappedFile> mapped_;
    std::vector<ChessRecord> parsed_;
    int32_t count_ = 0;
};

}  // namespace espalier
