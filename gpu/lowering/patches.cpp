// The plain method: a convolution and its two gradients are each a product of patches and a matrix.
#include <algorithm>

#include "gpu/lowering/methods.h"

namespace espalier::gpu {
namespace {

/// The matrix with a row [group, tap, channel in the group] for each position of a window, made a bounded
/// piece at a time.
class Patches {
public:
    Patches(const Convolution& convolution, Lowering& to)
        : to_(to),
          slide_(slideOf(convolution)),
          source_(sideValues(slide_.reversed ? op::ConvSide::Output : op::ConvSide::Image, to)),
          samples_(convolution.image[0]),
          taps_(slide_.window.size[0] * slide_.window.size[1]),
          rowLength_(taps_ * slide_.from.channels),
          rows_(samples_ * slide_.positions.height * slide_.positions.width),
          rowsInAPiece_(rows_) {
        if (convolution.isPointwise()) return;
        const int64_t fitting =
            to.target().limits.mostPatchBytes / (rowLength_ * traitsOf(source_.type).bytes);
        rowsInAPiece_ = divideUp(rows_, divideUp(rows_, std::max<int64_t>(1, fitting)));
        room_ = to.scratch(rowsInAPiece_ * rowLength_, source_.type);
    }

    bool hasPieces() const { return rowsInAPiece_ < rows_; }
    /// A group's share of a row.
    int64_t depth() const { return rowLength_ / slide_.window.groups; }

    /// Calls `use` with a batch of one matrix for each group, the first row, and the count of rows.
    template <class Use>
    void forEachPiece(const Use& use) {
        for (int64_t first = 0; first < rows_; first += rowsInAPiece_) {
            const int64_t count = std::min(rowsInAPiece_, rows_ - first);
            use(Matrices{room_.count == 0 ? source_ : unfolded(first, count), rowLength_, depth()}, first,
                count);
        }
    }

private:
    // A thread takes all taps of one channel, which spreads the cost of finding its position.
    Values unfolded(int64_t first, int64_t count) {
        const Values piece = room_.part(0, count * rowLength_);
        const int64_t channels = slide_.from.channels, inGroup = channels / slide_.window.groups;
        PartWriter part;
        part.line("const Index position = {0} + index / {1}, channel = index % {1};", first, channels);
        openTaps(part, slide_);
        const std::string value = part.load(source_, {count == rows_ ? samples_ : 1},
                                            fmt::format("pixel * {} + channel", channels));
        part.store(piece, {count},
                   fmt::format("(index - channel % {0}) * {1} + tap * {0} + channel % {0}", inGroup, taps_),
                   fmt::format("fits ? {} : 0.f", value));
        part.line("{}", kEndOfTaps);
        to_.add(part.finish(count * channels, taps_, rows_));
        return piece;
    }

    Lowering& to_;
    Slide slide_;
    Values source_, room_;
    int64_t samples_, taps_, rowLength_, rows_, rowsInAPiece_;
};

/// For each group, a matrix from the patches of the output's gradient to the image's channels.
Matrices turnedWeights(const Convolution& convolution, Lowering& to) {
    const Shape& weight = convolution.weight;
    const int64_t channels = weight[2], filters = weight[3], inGroup = filters / convolution.window.groups;
    const Shape turned{convolution.window.groups, weight[0] * weight[1], inGroup, channels};
    const Values source = sideValues(op::ConvSide::Weight, to),
                 values = to.scratch(source.count, source.type);
    to.add(copyOf({turned, 0, {inGroup, channels * filters, 1, filters}, 0, denseStrides(turned)}, source,
                  values, to));
    return {values, channels, denseStrides(turned)[0]};
}

}  // namespace

void addByPatches(const Convolution& convolution, Lowering& to) {
    const bool makesImage = convolution.result == op::ConvSide::Image;
    const int64_t groups = convolution.window.groups;
    const int64_t channels = slideOf(convolution).positions.channels, inGroup = channels / groups;
    Matrices weights = makesImage ? turnedWeights(convolution, to)
                                  : Matrices{sideValues(op::ConvSide::Weight, to), channels, inGroup};
    const Values byPosition = sideValues(makesImage ? op::ConvSide::Image : op::ConvSide::Output, to);
    Patches patches(convolution, to);
    const bool sumsApart = convolution.result == op::ConvSide::Weight && patches.hasPieces() &&
                           weights.values.type != DType::Float32;
    if (sumsApart) weights.values = to.scratch(weights.values.count, DType::Float32);
    patches.forEachPiece([&](Matrices piece, int64_t first, int64_t count) {
        const Matrices rows{byPosition.part(first * channels, count * channels), channels, inGroup};
        if (convolution.result != op::ConvSide::Weight)
            return addProduct({piece, weights, rows, count, inGroup, patches.depth(), groups}, to);
        piece.transposed = true;
        addProduct({piece, rows, weights, patches.depth(), inGroup, count, groups, first > 0}, to);
    });
    if (sumsApart) addSumOfShares(weights.values, to.outputValues(), to);
}

}  // namespace espalier::gpu
