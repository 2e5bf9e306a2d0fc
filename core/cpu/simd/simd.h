// The vector routines, each chosen for this processor's instruction set when it is asked for.
#pragma once

#include <algorithm>
#include <optional>
#include <span>

#include "core/cpu/caches.h"
#include "core/graph/op.h"

namespace espalier::cpu {

/// No vector holds more floats than this.
constexpr int64_t kMostLanes = 16;

/// An operand of a vector routine: element i is at `data[i & mask]`. A mask of zero thus repeats
/// the first vector, which must hold one value in all its lanes.
struct Stream {
    const float* data;
    size_t mask = ~size_t{0};

    /// Of a stream that stands for a result.
    float* written() const { return const_cast<float*>(data); }
};

/// `out` may be the same memory as an operand.
using MapRoutine = void (*)(float* out, const Stream& a, const Stream& b, const Stream& c, size_t count);
using RandomRoutine = void (*)(float* out, uint64_t key, size_t count);

MapRoutine mapRoutine(Function function);
RandomRoutine randomRoutine();

/// One function of a chain, which passes each result to the next in registers. It numbers its streams.
struct Link {
    static constexpr int kNoneHeld = 3;

    Function function;
    std::array<int, 3> operands;
    int value;
    /// The operand that is the result of the link before.
    int held = kNoneHeld;
    bool stored = true;
};

/// Those that are too quick to be worth a pass over memory each.
constexpr std::array kChainedFunctions{
    Function::Copy,     Function::Negate,   Function::Sqrt,   Function::Relu,   Function::Add,
    Function::Subtract, Function::Multiply, Function::Divide, Function::Max,    Function::Less,
    Function::Equal,    Function::Gate,     Function::Clamp,  Function::Select, Function::MultiplyAdd};

constexpr bool isChained(Function function) {
    return std::ranges::find(kChainedFunctions, function) != kChainedFunctions.end();
}

/// A chain takes up to this many floats at a time, so a stream that repeats must hold as many.
constexpr size_t kChainFloats = 8 * kMostLanes;

/// Returns how many floats it did, which leaves fewer than kChainFloats.
using ChainRoutine = size_t (*)(std::span<const Link> links, const Stream* streams, size_t count);
ChainRoutine chainRoutine();

/// The operands of the composite AdamW.
struct AdamStep {
    const float* gradient;
    /// The parameter, the mean and the mean square. Each may be written where it is read.
    std::array<const float*, 3> before;
    std::array<float*, 3> after;
    std::array<double, 2> betas;
    float stepSize, epsilon, shrink;
};
using AdamRoutine = void (*)(const AdamStep& step, int64_t begin, int64_t end);
AdamRoutine adamRoutine();

/// What is done to the results of a product before they are stored. See ProductExtras.
struct Epilogue {
    /// Either may be null. The addend lies as the results do.
    const float *bias = nullptr, *addend = nullptr;
    bool clamps = false;
    float least = 0, most = 0;

    bool isEmpty() const { return bias == nullptr && addend == nullptr && !clamps; }
    /// For the results from this one on, which lies in this column.
    Epilogue from(int64_t offset, int64_t column) const {
        return {bias != nullptr ? bias + column : nullptr, addend != nullptr ? addend + offset : nullptr,
                clamps, least, most};
    }
};

/// Some rows that are read, and as many that are written or combined into.
struct RowBlock {
    const float* from;
    int64_t fromStride;
    float* to;
    int64_t toStride, rows, columns;
};
using RowRoutine = void (*)(const RowBlock& block);

struct RowRoutines {
    RowRoutine copy;
    /// Fills each row from one value. It may write a vector past the last.
    RowRoutine fill;
    /// Each row is read from a column: `fromStride` lies between the elements of one.
    RowRoutine transpose;
    /// By Reduction: combines element by element, or a whole row into one value.
    std::array<RowRoutine, 2> combine, fold;
    /// Adds each row to that of `to`, and then applies the epilogue.
    void (*addAndFinish)(const RowBlock& block, const Epilogue& epilogue);
    /// Adds each pixel's row of `patches` to the image, in runs of `run` taps that lie side by side.
    void (*addPatches)(const float* patches, std::span<const int64_t> pixels, std::span<const int64_t> taps,
                       int64_t run, float* image);

    void add(const RowBlock& block) const { combine[static_cast<size_t>(Reduction::Sum)](block); }
};
RowRoutines rowRoutines();

struct MatrixView {
    const float* data;
    int64_t rowStride;
    int64_t columnStride;
    /// If not 0, the matrix is packed: it is cut into panels of `rowStride` columns, which lie this far
    /// apart.
    int64_t panelStride = 0;

    /// A packed one can start only where a panel does.
    MatrixView from(int64_t row, int64_t column) const {
        const int64_t across =
            panelStride != 0 && column > 0 ? column / rowStride * panelStride : column * columnStride;
        return {data + row * rowStride + across, rowStride, columnStride, panelStride};
    }
};

/// out = left · right. One stride of the right side is 1.
struct Product {
    MatrixView left, right;
    float* out;
    int64_t outStride, rows, columns, depth;
    bool addsToOut = false;
    /// If given, an element of the left side lies at the sum of these, and its strides are zero.
    const int64_t* rowOffsets = nullptr;
    const int64_t* depthOffsets = nullptr;
    Epilogue epilogue;
};

/// How a product is cut, so that a tile stays in registers, a strip of the left side in the first cache, and
/// a block of the right side in the second.
struct Blocking {
    int64_t tileRows, blockDepth, blockFloats;

    /// A tile is two vectors wide. It leaves registers for those two and for a value of the left side.
    static Blocking suiting(int registers, const Caches& sizes) {
        return {registers >= 32 ? 12 : 6, sizes.first / 32, sizes.second / 2};
    }
};

struct ProductRoutine {
    void (*multiply)(const Product& product, const Blocking& blocking, float* workspace);
    void (*packPanels)(MatrixView right, int64_t depth, int64_t columns, int64_t panelStride, float* packed);
    Blocking blocking;
    /// Work is best cut at multiples of this, and of the tile's rows.
    int64_t tileColumns;
    int64_t workspaceFloats;

    void run(const Product& product, float* workspace) const { multiply(product, blocking, workspace); }

    /// A right side that is used often is packed once, as [panels, depth, tileColumns].
    int64_t packedFloats(int64_t depth, int64_t columns) const {
        return depth * roundUp(columns, tileColumns);
    }
    MatrixView packedView(const float* packed, int64_t depth) const {
        return {packed, tileColumns, 1, depth * tileColumns};
    }
    MatrixView pack(MatrixView right, int64_t depth, int64_t columns, float* packed) const {
        packPanels(right, depth, columns, depth * tileColumns, packed);
        return packedView(packed, depth);
    }
};
/// By default, the blocking suits this processor. Any other gives right results too.
ProductRoutine productRoutine(std::optional<Blocking> blocking = {});

/// A window that slides over channels-last images.
struct Sliding {
    Window window;
    int64_t samples;
    Size2d image, output;
    int64_t channels, filters;
};

inline Sliding slidingOf(const Window& window, const Shape& image, const Shape& output) {
    return {window, image[0], {image[1], image[2]}, {output[1], output[2]}, image[3], output[3]};
}

/// Of one image.
struct PoolRoutines {
    void (*forward)(const Sliding& pooling, const float* image, float* pooled);
    void (*backward)(const Sliding& pooling, const float* image, const float* gradient, float* out);
};
PoolRoutines poolRoutines();

/// Computes one side for a range of samples. It adds to the weight side, and writes the others.
using DepthwiseRoutine = void (*)(const Sliding& sliding, IndexRange samples, const float* first,
                                  const float* second, float* out, const Epilogue& epilogue);
DepthwiseRoutine depthwiseRoutine(op::ConvSide result);

constexpr int64_t kWinogradTile = 4, kWinogradSpan = 6, kWinogradPlanes = kWinogradSpan * kWinogradSpan;
/// With infinity. They lose less to rounding than the usual 0, ±1 and ±2.
constexpr std::array<double, 5> kWinogradPoints{0, 0.625, -0.625, 1.5, -1.5};

/// Images cut into a grid of tiles, which are numbered on from sample to sample. There are at least
/// kMostLanes channels.
struct Tiling {
    Size2d size, grid, origin;
    int64_t channels, planeFloats;
};

/// Each takes a range of tiles. A plane has a row of channels for each.
struct WinogradRoutines {
    void (*fromImage)(const Tiling& tiling, IndexRange tiles, const float* images, float* planes);
    void (*fromOutput)(const Tiling& tiling, IndexRange tiles, const float* images, float* planes);
    void (*toOutput)(const Tiling& tiling, IndexRange tiles, const float* planes, float* images,
                     const Epilogue& epilogue);
};
WinogradRoutines winogradRoutines();

/// Lists of rows of a table. List i is the entries from `starts[i]` to the next start, or else those from
/// `i * length`. An entry outside the table adds nothing.
struct RowLists {
    const int32_t* entries;
    /// Null for all ones.
    const float* factors;
    int64_t length;
    const int32_t* starts = nullptr;
    /// For scatter: the entry that names the first row of the table.
    int64_t firstRow = 0;
};

struct SparseRoutines {
    /// Each list's sum is added to its row of `block.from`, and goes through the activation to `block.to`.
    void (*gather)(const RowLists& lists, MatrixView table, int64_t tableRows, const RowBlock& block,
                   op::SparseAffine::Activation activation);
    /// Each row of `block.from` is added to the rows of `block.to` that its list names.
    void (*scatter)(const RowLists& lists, int64_t tableRows, const RowBlock& block);
};
SparseRoutines sparseRoutines();

}  // namespace espalier::cpu
