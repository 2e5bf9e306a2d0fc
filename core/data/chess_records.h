// Chess positions in the formats of the bullet trainer, and the features that a network sees of them.
#pragma once

#include <bit>
#include <memory>
#include <span>

#include "core/project/project.h"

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
    int pieceAt(int place) const { return pieces[place / 2] >> (4 * (place % 2)) & 15; }
    /// The mover's view or the opponent's, padded with -1.
    void writeFeatures(bool ofMover, std::span<int32_t> out) const;
};
static_assert(sizeof(ChessRecord) == 32 && std::endian::native == std::endian::little);

bool isChessBinary(const Path& path);
/// A line of "FEN | score | result", both from White's side.
ChessRecord parseChessLine(std::string_view text);

/// A binary file is mapped, not read, so it may be larger than memory.
struct ChessRecords {
    std::span<const ChessRecord> all;
    std::shared_ptr<const void> owner;
};

/// Every record has been checked.
ChessRecords readChess(const Path& path);

}  // namespace espalier
