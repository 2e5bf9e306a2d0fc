// Chess positions as the fields us, them and bucket. They are decoded as batches are gathered.
#include <algorithm>
#include <cmath>
#include <unordered_set>

#include "core/base/random.h"
#include "core/data/chess/chess_records.h"
#include "core/data/data_kind.h"
#include "core/data/images/idx_files.h"
#include "core/data/source.h"
#include "core/layers/layer.h"

namespace espalier {
namespace {

class ChessSource : public Source {
public:
    ChessSource(const DataSpec& spec, const Path& path)
        : records_(std::make_shared<const ChessRecords>(path)),
          count_(records_->count()),
          buckets_(static_cast<int>(spec.options().integer("buckets"))),
          resultShare_(spec.options().number("result_share")) {}

    /// Neighbouring positions are often of one game, so whole runs of them go to each side of the split.
    Study study() override {
        Study study{{.samples = count_, .targets = {"score and result"}},
                    {.run = std::clamp(count_ / 256, 1, 4096)}};
        const int32_t inRuns = count_ - count_ % study.hints.run;
        for (int32_t row = 0; row < inRuns; row += study.hints.run) study.hints.rows.push_back(row);
        for (int32_t row = inRuns; row < count_; ++row) study.hints.spare.push_back(row);
        return study;
    }

    Schema fit(const Rows& /*training*/) const override {
        const auto list = [](const char* name, int64_t length, int64_t features) {
            return InputSchema{name, {length}, IndexInput(features)};
        };
        return {{list("us", kMostPieces, kChessFeatures), list("them", kMostPieces, kChessFeatures),
                 list("bucket", 1, buckets_)},
                {.shape = {1}}};
    }

    Samples encode(const Schema& /*schema*/, bool /*withTarget*/) override {
        const auto view = [this](bool ofMover) -> Field::Decoder<int32_t> {
            return [records = records_, ofMover](int32_t row, std::span<int32_t> out) {
                (*records)[row].writeFeatures(ofMover, out);
            };
        };
        const Field::Decoder<int32_t> bucket =
            [records = records_, size = (kMostPieces + buckets_ - 1) / buckets_](
                int32_t row, std::span<int32_t> out) { out[0] = ((*records)[row].pieceCount() - 2) / size; };
        const Field::Decoder<float> target = [records = records_, share = resultShare_](
                                                 int32_t row, std::span<float> out) {
            constexpr double kCentipawnsToALogit = 400;
            const ChessRecord record = (*records)[row];
            out[0] = static_cast<float>(std::lerp(1 / (1 + std::exp(-record.score / kCentipawnsToALogit)),
                                                  record.result / 2.0, share));
        };
        return {count_,
                {{"us", kMostPieces, view(true)},
                 {"them", kMostPieces, view(false)},
                 {"bucket", 1, bucket},
                 {std::string(kTargetField), 1, target}}};
    }

    void dropHeldOutCopies(Split& split) const override {
        const auto keyOf = [&](int32_t row) {
            const ChessRecord& record = (*records_)[row];
            const auto pieces = std::bit_cast<std::array<uint64_t, 2>>(record.pieces);
            return mix(mix(record.occupancy, pieces[0]), pieces[1]);
        };
        // Training may have billions, and most are passed over by one bit each.
        std::vector<bool> mayBeHeld(std::bit_ceil(32 * (split.validation.size() + split.test.size()) + 1));
        std::unordered_set<uint64_t> unseen;
        for (const Rows* part : {&split.validation, &split.test}) {
            for (const int32_t row : *part)
                mayBeHeld[*unseen.insert(keyOf(row)).first & (mayBeHeld.size() - 1)] = true;
        }
        for (const int32_t start : split.training) {
            for (int32_t row = start; row < start + split.run; ++row) {
                if (const uint64_t key = keyOf(row); mayBeHeld[key & (mayBeHeld.size() - 1)])
                    unseen.erase(key);
            }
        }
        for (Rows* part : {&split.validation, &split.test}) {
            std::erase_if(*part, [&](int32_t row) { return !unseen.contains(keyOf(row)); });
            for (const int32_t row : *part) unseen.erase(keyOf(row));
        }
    }

    uint64_t fingerprint() const override {
        uint64_t hash = 0;
        for (int32_t row = 0; row < count_; ++row) {
            for (const uint64_t word : std::bit_cast<std::array<uint64_t, 4>>((*records_)[row]))
                hash = mix(hash, word);
        }
        return hash;
    }

private:
    std::shared_ptr<const ChessRecords> records_;
    int32_t count_;
    int buckets_;
    double resultShare_;
};

std::optional<DataSpec> recogniseChess(const Path& path, std::string_view /*templateName*/) {
    namespace fs = std::filesystem;
    DataSpec spec{.kind = "chess", .path = path};
    if (holdsIdx(path)) return {};
    if (!isChessBinary(path)) {
        // Anywhere, so that a title above the positions is an error and does not turn them into a table.
        const bool hasPositions =
            beginsLike(path, "\\|") &&
            beginsLike(path, "(?:[pnbrqkPNBRQK1-8]{1,8}/){7}[pnbrqkPNBRQK1-8]{1,8} [wb] ");
        return hasPositions ? std::optional(spec) : std::nullopt;
    }
    // Held-out rows are listed one by one, and a million are plenty.
    const double share =
        fs::is_regular_file(path) ? 1e6 * sizeof(ChessRecord) / static_cast<double>(fs::file_size(path)) : 1;
    if (share < 0.15) spec.split = {{"validation", share}, {"test", share}};
    return spec;
}

}  // namespace

DataKind chessKind() {
    return {.type = "chess",
            .recognise = recogniseChess,
            .open = [](const Reading& reading) -> std::unique_ptr<Source> {
                return std::make_unique<ChessSource>(reading.spec, reading.path);
            },
            .onlyTask = &regressionTask()};
}

}  // namespace espalier
