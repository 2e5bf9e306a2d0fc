// Runs a FusedKernel tile by tile. Its shape is seen as rows of its last axis; a tile is several short
// rows or a piece of a long one, and so is one run of memory in every operand of the full shape.
// Each thread reduces into memory of its own, and the threads' parts are added in a fixed order.
#include <limits>

#include "core/cpu/tile_program.h"
#include "core/cpu/workspace.h"
#include "core/runtime/strided.h"

namespace espalier::cpu {
namespace {

/// A dozen tiles of this size fit the first-level cache.
constexpr int64_t kTileFloats = 1024;
/// The odd cache line keeps tiles from being a multiple of 4 KB apart.
constexpr int64_t kTileStride = kTileFloats + kMostLanes;

/// How an operand lies under the rows.
struct Access {
    Strides rowStrides;
    bool variesInRow, variesByRow, dense;
    int64_t elements, offset;
};

struct Tile {
    int64_t row, rows, column, columns;
    /// In an operand of the full shape.
    int64_t offset;

    size_t size() const { return rows * columns; }
};

struct Reducer {
    size_t output;
    int value;
    bool running;
    Access access;
    MapRoutine combine;
    RowRoutine intoTargets;
    float start;
    /// A thread's part of the result.
    WorkspaceArray<float> partial;
};

class FusedKernelRunner {
public:
    FusedKernelRunner(const FusedKernel& fused, const Request& request) : fused_(fused) {
        const std::vector<Access> accesses = findAccesses(request.kernel);
        const size_t inputs = request.kernel.inputs.size();
        inputs_.assign(accesses.begin(), accesses.begin() + static_cast<int>(inputs));
        cutTiles();
        // Where every tile has the same targets, whole tiles are combined, and folded once at the end.
        std::vector<bool> running(fused.results.size());
        for (size_t output = 0; output < running.size(); ++output)
            running[output] = tiles_ > 1 && sameInEachTile(accesses[inputs + output]);
        program_.emplace(fused, request, running);
        repeated_ = tileAt(0).size() < kChainFloats ? kMostLanes : kChainFloats;

        inputTiles_ = layout_.add<float>(std::ssize(inputs_) * kTileStride);
        outputTiles_ = layout_.add<float>(std::ssize(fused.results) * kTileStride);
        scratchTiles_ = layout_.add<float>(static_cast<int64_t>(program_->scratchTiles) * kTileStride);
        immediates_ = layout_.add<float>(std::ssize(fused.immediates) * repeated_);
        int64_t reduced = 1;
        for (size_t output = 0; output < fused.results.size(); ++output) {
            const auto reduction = fused.results[output].reduction;
            if (!reduction) continue;
            const bool max = reduction == Reduction::Max;
            const Access& access = accesses[inputs + output];
            const auto& routines = access.variesInRow ? routines_.combine : routines_.fold;
            reducers_.push_back({.output = output,
                                 .value = program_->folded[output],
                                 .running = running[output],
                                 .access = access,
                                 .combine = mapRoutine(max ? Function::Max : Function::Add),
                                 .intoTargets = routines[static_cast<size_t>(*reduction)],
                                 .start = max ? -std::numeric_limits<float>::infinity() : 0.F,
                                 .partial = layout_.add<float>(access.elements)});
            reduced = std::max(reduced, access.elements);
        }
        streams_ = layout_.add<Stream>(program_->values);
        const int64_t elements = rows_ * columns_;
        parallelFor_ = request.parallelFor(tiles_, elements / reduced);
    }

    size_t workspaceBytes() const { return layout_.bytes(parallelFor_.parts()); }

    void operator()(const KernelMemory& memory) const {
        parallelFor_([&](int part, int64_t begin, int64_t end) {
            runTiles(memory, layout_.part(memory, part), begin, end);
        });
        for (const Reducer& reducer : reducers_) {
            auto* out = memory.output<float>(reducer.output);
            const bool adds = memory.addsTo(reducer.output);
            if (!adds) std::ranges::copy(reducer.partial.in(layout_.part(memory, 0)), out);
            for (int part = adds ? 0 : 1; part < parallelFor_.parts(); ++part) {
                const Stream more{reducer.partial.in(layout_.part(memory, part)).data()};
                reducer.combine(out, {out}, more, more, reducer.access.elements);
            }
        }
    }

private:
    std::vector<Access> findAccesses(const Kernel& kernel) {
        StridedViews given{fused_.shape, {}};
        std::vector<const Operand*> all;
        for (const auto* operands : {&kernel.inputs, &kernel.outputs}) {
            for (const Operand& operand : *operands) {
                given.views.push_back(operand.stridesOver(fused_.shape));
                all.push_back(&operand);
            }
        }
        StridedViews merged = mergeAxes(given, 2);
        rowShape_ = merged.shape;
        columns_ = rowShape_.back();
        rowShape_.pop_back();
        rows_ = elementCount(rowShape_);
        std::vector<Access> accesses;
        for (size_t index = 0; index < all.size(); ++index) {
            Strides& strides = merged.views[index];
            const bool inRow = strides.back() != 0;
            strides.pop_back();
            const bool byRow = std::ranges::any_of(strides, [](int64_t stride) { return stride != 0; });
            const int64_t elements = elementCount(all[index]->shape);
            accesses.push_back({.rowStrides = strides,
                                .variesInRow = inRow,
                                .variesByRow = byRow,
                                .dense = elements == rows_ * columns_ && all[index]->strides.empty(),
                                .elements = elements,
                                .offset = all[index]->offset});
        }
        return accesses;
    }

    void cutTiles() {
        tileRows_ = std::max<int64_t>(1, kTileFloats / columns_);
        if (tileRows_ > kMostLanes) tileRows_ -= tileRows_ % kMostLanes;  // Whole vectors, whatever the row.
        tileRows_ = std::min(tileRows_, rows_);
        piecesPerRow_ = divideUp(columns_, kTileFloats);
        tiles_ = divideUp(rows_, tileRows_) * piecesPerRow_;
    }

    Tile tileAt(int64_t index) const {
        const int64_t row = index / piecesPerRow_ * tileRows_;
        const int64_t column = index % piecesPerRow_ * kTileFloats;
        return {row, std::min(tileRows_, rows_ - row), column, std::min(kTileFloats, columns_ - column),
                row * columns_ + column};
    }

    int64_t offsetAt(const Access& access, const Tile& tile, int64_t row) const {
        const int64_t start = rowShape_.size() == 1 ? (tile.row + row) * access.rowStrides[0]
                                                    : offsetOf(tile.row + row, rowShape_, access.rowStrides);
        return access.offset + start + (access.variesInRow ? tile.column : 0);
    }

    /// Calls `visit(row, rows, offset)` for each run of the tile's rows that lie evenly apart in an operand.
    template <class Visit>
    void forEachPlane(const Access& access, const Tile& tile, Visit visit) const {
        for (int64_t row = 0, rows = 0; row < tile.rows; row += rows) {
            rows = std::min(tile.rows - row, rowShape_.back() - (tile.row + row) % rowShape_.back());
            visit(row, rows, offsetAt(access, tile, row));
        }
    }

    /// True of an operand whose values, or whose targets, are the same in every tile.
    bool sameInEachTile(const Access& access) const {
        return !access.variesByRow && (piecesPerRow_ == 1 || !access.variesInRow);
    }

    Stream load(const Access& access, const Tile& tile, const float* data, float* scratch) const {
        if (access.dense) return {data + tile.offset};
        if (!access.variesInRow && (tile.rows == 1 || !access.variesByRow)) {
            routines_.fill({data + offsetAt(access, tile, 0), 0, scratch, 0, 1, repeated_});
            return {scratch, 0};
        }
        if (tile.rows == 1) return {data + offsetAt(access, tile, 0)};
        const RowRoutine routine = access.variesInRow ? routines_.copy : routines_.fill;
        forEachPlane(access, tile, [&](int64_t row, int64_t rows, int64_t offset) {
            routine({data + offset, access.rowStrides.back(), scratch + row * tile.columns, tile.columns,
                     rows, tile.columns});
        });
        return {scratch};
    }

    void foldRows(const Reducer& reducer, const Tile& tile, const float* values, float* part) const {
        forEachPlane(reducer.access, tile, [&](int64_t row, int64_t rows, int64_t offset) {
            reducer.intoTargets({values + row * tile.columns, tile.columns, part + offset,
                                 reducer.access.rowStrides.back(), rows, tile.columns});
        });
    }

    void runTiles(const KernelMemory& memory, std::byte* own, int64_t begin, int64_t end) const {
        Stream* const streams = streams_.in(own).data();
        float* const inputTiles = inputTiles_.in(own).data();
        float* const outputTiles = outputTiles_.in(own).data();
        float* const scratchTiles = scratchTiles_.in(own).data();
        for (size_t position = 0; position < fused_.immediates.size(); ++position) {
            float* lanes = immediates_.in(own).data() + position * repeated_;
            const auto value = static_cast<float>(fused_.immediates[position]);
            routines_.fill({&value, 0, lanes, 0, 1, repeated_});
            streams[inputs_.size() + position] = {lanes, 0};
        }
        for (const auto& [value, position] : program_->inScratch)
            streams[value] = {scratchTiles + position * kTileStride};
        const Tile whole = tileAt(0);
        for (const Reducer& reducer : reducers_) {
            std::ranges::fill(reducer.partial.in(own), reducer.start);
            if (!reducer.running) continue;
            float* const running = outputTiles + reducer.output * kTileStride;
            routines_.fill({&reducer.start, 0, running, 0, 1, whole.rows * whole.columns});
            streams[reducer.value] = {running};
        }

        for (int64_t index = begin; index < end; ++index) {
            const Tile tile = tileAt(index);
            for (size_t position = 0; position < inputs_.size(); ++position) {
                if (index > begin && sameInEachTile(inputs_[position])) continue;
                streams[position] = load(inputs_[position], tile, memory.input<float>(position),
                                         inputTiles + position * kTileStride);
            }
            for (const auto& [value, position] : program_->inOutputs)
                streams[value] = {memory.output<float>(position) + tile.offset};
            program_->run(streams, tile.size());
            for (const Reducer& reducer : reducers_) {
                if (!reducer.running)
                    foldRows(reducer, tile, streams[reducer.value].data, reducer.partial.in(own).data());
            }
        }

        for (const Reducer& reducer : reducers_) {
            if (reducer.running)
                foldRows(reducer, whole, streams[reducer.value].data, reducer.partial.in(own).data());
        }
    }

    const FusedKernel& fused_;
    std::optional<TileProgram> program_;
    /// How many floats of a repeated value are read.
    int64_t repeated_ = 0;
    std::vector<Access> inputs_;
    std::vector<Reducer> reducers_;
    Shape rowShape_;
    int64_t rows_ = 0, columns_ = 0, tileRows_ = 0, piecesPerRow_ = 0, tiles_ = 0;
    WorkspaceLayout layout_;
    WorkspaceArray<float> inputTiles_, outputTiles_, scratchTiles_, immediates_;
    WorkspaceArray<Stream> streams_;
    ParallelFor parallelFor_;
    RowRoutines routines_ = rowRoutines();
};

}  // namespace

HostKernel prepare(const FusedKernel& fused, const Request& request) {
    const FusedKernelRunner runner(fused, request);
    return {runner, runner.workspaceBytes()};
}

}  // namespace espalier::cpu
