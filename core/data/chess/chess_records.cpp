#include "core/data/chess/chess_records.h"

#include <algorithm>
#include <cmath>

#include "core/base/text.h"
#include "core/data/io/files.h"
#include "core/data/io/lines.h"
#include "core/data/table/values/cells.h"

namespace espalier {
namespace {

constexpr int kKing = 5;
constexpr int kOpponent = 8;
constexpr int kMirror = 56;
constexpr int kEmpty = -1;

bool isSound(const ChessRecord& record) {
    if (record.pieceCount() > kMostPieces || record.result > 2) return false;
    std::array<int, 16> counts{};
    for (int index = 0; index < record.pieceCount(); ++index) ++counts[record.pieceAt(index)];
    return counts[kKing] == 1 && counts[kKing + kOpponent] == 1 &&
           counts[6] + counts[7] + counts[14] + counts[15] == 0;
}

/// By square, as the mover sees it.
std::array<int, 64> parseBoard(std::string_view text, bool blackMoves) {
    std::array<int, 64> board{};
    board.fill(kEmpty);
    const auto broken = [whole = text] {
        return Error("{} is not a board of eight ranks of eight squares. Correct it.", inQuotes(whole));
    };
    for (int rank = 7; rank >= 0; --rank) {
        int file = 0;
        for (const char letter : takeWord(text, "/")) {
            const size_t piece = std::string_view("PNBRQK  pnbrqk").find(letter);
            if (letter >= '1' && letter <= '8') {
                file += letter - '0';
            } else if (piece != std::string_view::npos && file < 8) {
                board[(8 * rank + file++) ^ (blackMoves ? kMirror : 0)] =
                    static_cast<int>(piece) ^ (blackMoves ? kOpponent : 0);
            } else {
                throw broken();
            }
        }
        if (file != 8) throw broken();
    }
    if (!text.empty()) throw broken();
    return board;
}

}  // namespace

void ChessRecord::writeFeatures(bool ofMover, std::span<int32_t> out) const {
    int index = 0;
    for (uint64_t rest = occupancy; rest != 0 && index < kMostPieces; rest &= rest - 1, ++index) {
        const int piece = pieceAt(index) ^ (ofMover ? 0 : kOpponent);
        out[index] = 384 * (piece / kOpponent) + 64 * (piece % kOpponent) +
                     (std::countr_zero(rest) ^ (ofMover ? 0 : kMirror));
    }
    std::ranges::fill(out.subspan(index), -1);
}

bool isChessBinary(const Path& path) { return endingOf(path) == ".bf" || endingOf(path) == ".bin"; }

ChessRecord parseChessLine(std::string_view text) {
    std::string_view position = takeWord(text, "|");
    const std::string_view squares = takeWord(position);
    const std::string_view mover = takeWord(position);
    const auto score = parseNumber(takeWord(text, "| \t"), DecimalMark::Point);
    const auto result = parseNumber(takeWord(text, "| \t"), DecimalMark::Point);
    if ((mover != "w" && mover != "b") || !score || std::abs(*score) > INT16_MAX ||
        (result != 0 && result != 0.5 && result != 1) || !takeWord(text).empty()) {
        throw Error("it is not FEN | SCORE | RESULT, with a score within ±32767 and a result of 1.0, 0.5 or "
                    "0.0. Correct it.");
    }
    const bool black = mover == "b";
    ChessRecord record{.score = static_cast<int16_t>(std::lround(black ? -*score : *score)),
                       .result = static_cast<uint8_t>(2 * (black ? 1 - *result : *result))};
    const std::array<int, 64> board = parseBoard(squares, black);
    for (int square = 0; square < 64; ++square) {
        if (board[square] == kEmpty) continue;
        const int index = record.pieceCount();
        if (index < kMostPieces) record.pieces[index / 2] |= board[square] << (4 * (index % 2));
        record.occupancy |= uint64_t{1} << square;
        if (board[square] == kKing) record.ownKing = square;
        if (board[square] == kKing + kOpponent) record.otherKing = square ^ kMirror;
    }
    if (!isSound(record))
        throw Error("a position needs one king on each side, and at most 32 pieces. Correct it.");
    return record;
}

ChessRecords::ChessRecords(Path path) : path_(std::move(path)) {
    if (isChessBinary(path_)) {
        mapBinary();
        return;
    }
    forEachLine(path_, [&](std::string_view text, int) { parsed_.push_back(parseChessLine(text)); });
    count_ = static_cast<int32_t>(parsed_.size());
}

void ChessRecords::mapBinary() {
    requireFile(path_);
    try {
        mapped_.emplace(path_);
    } catch (const std::system_error& error) {
        throw Error("{} cannot be opened: {}.", named(path_), error.code().message());
    }
    const size_t bytes = mapped_->size();
    if (bytes == 0 || bytes % sizeof(ChessRecord) != 0) {
        throw Error("{} is empty, cut off, or not chess positions of 32 bytes each. Copy it again.",
                    named(path_));
    }
    if (bytes / sizeof(ChessRecord) > INT32_MAX)
        throw Error("{} holds more than the limit of {}. Use a part of it.", named(path_),
                    counted(INT32_MAX, "position"));
    count_ = static_cast<int32_t>(bytes / sizeof(ChessRecord));
    for (int32_t row = 0; row < count_; ++row) {
        if (isSound(mappedRecord(row))) continue;
        throw Error("{}: record {} is not a chess position. The file is damaged, or of another format.",
                    named(path_), row + 1);
    }
}

ChessRecord ChessRecords::mappedRecord(int32_t row) const {
    ChessRecord record{};
    mapped_->copy(&record, row * sizeof(record), sizeof(record));
    return record;
}

ChessRecord ChessRecords::operator[](int32_t row) const {
    if (!mapped_) return parsed_[row];
    const ChessRecord record = mappedRecord(row);
    if (record.pieceCount() >= 2 && record.pieceCount() <= kMostPieces) return record;
    throw Error("{} was cut or changed while it was in use: record {} is gone. Restore the file, and resume.",
                named(path_), row + 1);
}

}  // namespace espalier
