// Fused kernels. Each set of reduced axes takes one pass, in which a thread adds up a share of one output.
// A tree of folds then combines the shares. The order of every sum follows from the shape alone.
#include <algorithm>
#include <bit>
#include <numeric>

#include "core/graph/functions.h"
#include "gpu/lowering/lowering.h"

namespace espalier::gpu {
namespace {

/// Enough to fill a large GPU.
constexpr int64_t kWantedThreads = 1 << 17;
/// A thread takes this many terms sooner than pay for a fold.
constexpr int64_t kShortSum = 16;
/// Bounds a thread's rounding errors, as long as the shares allow.
constexpr int64_t kLongSum = 1024;
constexpr int64_t kMostShares = 1 << 14;
/// The most shares that one thread of a fold combines.
constexpr int64_t kFanIn = 32;
/// Enough loads at once to hide their wait. Left to itself, NVRTC unrolls further and takes twice as long.
constexpr const char* kUnroll = "#pragma unroll 8";

/// Its indices, and its partial results, are laid out as [outer, share, inner]. `inner` holds the axes after
/// the last that is reduced, so neighbouring threads touch neighbouring addresses.
class Pass {
public:
    /// `outputs` is the kernel's shape, with 1 for each reduced axis.
    Pass(const FusedKernel& fused, const Shape& outputs, Lowering& to)
        : fused_(fused), to_(to), part_(to.newPart()), outputShape_(outputs), termShape_(fused.shape) {
        size_t leadingAxes = outputs.size(), lastReduced = 0;
        for (size_t axis = 0; axis < outputs.size(); ++axis) {
            termShape_[axis] /= outputs[axis];
            inner_ *= outputs[axis];
            if (termShape_[axis] == 1) continue;
            leadingAxes = std::min(leadingAxes, axis);
            lastReduced = axis;
            inner_ = 1;
        }
        outputs_ = elementCount(outputShape_);
        terms_ = elementCount(termShape_);
        if (terms_ == 1) inner_ = 1;
        shares_ = suitableShares();

        orderedAxes_ = leadingAxes;
        for (size_t axis = 0; axis < leadingAxes; ++axis) slices_ *= outputs[axis];
        if (inner_ > 1 && slices_ * inner_ == outputs_ && terms_ % shares_ == 0) {
            orderedAxes_ = lastReduced + 1;
            slices_ *= shares_;
        }
    }

    void write(const std::vector<size_t>& sums, const std::vector<size_t>& stores) {
        const int64_t each = divideUp(terms_, shares_);
        part_.line("const Index output = index / {0} * {1} + index % {1}, share = index / {1} % {2};",
                   shares_ * inner_, inner_, shares_);
        for (const size_t sum : sums) part_.line("float sum{} = {};", sum, identityOf(sum));
        part_.line("{}", kUnroll);
        if (inner_ == 1) {
            part_.line("for (Index term = share; term < {}; term += {}) {{", terms_, shares_);
        } else {
            part_.line("for (Index term = share * {0}; term < (share + 1) * {0} && term < {1}; ++term) {{",
                       each, terms_);
        }
        writeValues();
        for (const size_t store : stores) {
            const Operand whole{.shape = fused_.shape};
            part_.line("{}[{}] = v{};",
                       part_.writes(to_.output(store), walkOf(whole, std::ssize(to_.output(store)))),
                       offsetIn(whole), fused_.results[store].value);
        }
        for (const size_t sum : sums)
            part_.line("sum{} = {};", sum, combined(sum, fmt::format("v{}", fused_.results[sum].value)));
        part_.line("}}");
        Partials partials = finish(part_, sums, shares_, each);
        for (int64_t shares = shares_; shares > 1; shares /= std::min(shares, kFanIn))
            partials = fold(partials, sums, shares);
    }

private:
    /// One for each sum.
    using Partials = std::vector<std::span<float>>;

    /// A power of two, so that each fold divides it.
    int64_t suitableShares() const {
        if (terms_ <= kShortSum) return 1;
        const int64_t least = std::max<int64_t>(divideUp(terms_, kLongSum),
                                                inner_ == 1 ? std::min<int64_t>(kWarp, terms_ / 2) : 1);
        const int64_t wanted = std::max(least, std::min(kWantedThreads / outputs_, terms_ / 8));
        return static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(std::min(wanted, kMostShares))));
    }

    bool isMaximum(size_t sum) const { return fused_.results[sum].reduction == Reduction::Max; }
    std::string identityOf(size_t sum) const { return floatText(isMaximum(sum) ? -INFINITY : 0); }

    std::string combined(size_t sum, const std::string& value) const {
        return fmt::format(fmt::runtime(definitionOf(isMaximum(sum) ? Function::Max : Function::Add).source),
                           fmt::format("sum{}", sum), value);
    }

    Walk walkOf(const Operand& operand, int64_t elements) const {
        Walk walk = stridedWalk(fused_.shape, orderedAxes_, operand.stridesOver(fused_.shape), operand.offset,
                                elements);
        walk.slices = std::gcd(walk.slices, slices_);
        return walk;
    }

    std::string offsetIn(const Operand& operand) const {
        const Strides strides = operand.stridesOver(fused_.shape);
        return fmt::format("(Signed)({} + {})", offsetText("output", outputShape_, strides),
                           offsetText("term", termShape_, strides));
    }

    void writeValues() {
        int count = 0;
        for (size_t index = 0; index < to_.inputCount(); ++index) {
            const Operand& operand = to_.inputOperand(index);
            part_.line("const float v{} = {}[{}];", count++,
                       part_.reads(to_.input(index), walkOf(operand, std::ssize(to_.input(index)))),
                       offsetIn(operand));
        }
        for (const double value : fused_.immediates)
            part_.line("const float v{} = {};", count++, floatText(value));
        const auto name = [](int value) { return fmt::format("v{}", value); };
        for (const auto& [function, operands] : fused_.code) {
            part_.line("const float v{} = {};", count++,
                       fmt::format(fmt::runtime(definitionOf(function).source), name(operands[0]),
                                   name(operands[1]), name(operands[2])));
        }
    }

    /// Stores each sum, of which each output has `shares` left.
    Partials finish(PartWriter& part, const std::vector<size_t>& sums, int64_t shares, int64_t terms) {
        Partials partials;
        for (const size_t sum : sums) {
            partials.push_back(shares == 1 ? to_.output(sum) : to_.scratch<float>(outputs_ * shares));
            part.line("{}[index] = sum{};", part.writes(partials.back(), kInStep), sum);
        }
        to_.add(part.finish(outputs_ * shares, terms, 2 * terms_ + shares_));
        return partials;
    }

    Partials fold(const Partials& partials, const std::vector<size_t>& sums, int64_t shares) {
        const int64_t fanIn = std::min(shares, kFanIn), left = shares / fanIn;
        PartWriter part = to_.newPart();
        for (size_t index = 0; index < sums.size(); ++index) {
            part.line("float sum{} = {};", sums[index], identityOf(sums[index]));
            part.line("{}", kUnroll);
            part.line("for (Index share = 0; share < {}; ++share) {{", fanIn);
            part.line("const float value = {0}[(index / {1} * {2} + share) * {1} + index % {1}];",
                      part.reads(partials[index], {outputs_ / inner_ * left}), inner_, fanIn);
            part.line("sum{} = {};\n}}", sums[index], combined(sums[index], "value"));
        }
        return finish(part, sums, left, fanIn);
    }

    const FusedKernel& fused_;
    Lowering& to_;
    PartWriter part_;
    Shape outputShape_, termShape_;
    int64_t outputs_, terms_, inner_ = 1, shares_;
    /// The indices go through this many axes in row order, as far as `slices_` equal runs of them can tell.
    size_t orderedAxes_;
    int64_t slices_ = 1;
};

}  // namespace

void lower(const FusedKernel& fused, Lowering& to) {
    std::map<Shape, std::vector<size_t>> passes;
    std::vector<size_t> stores;
    for (size_t index = 0; index < fused.results.size(); ++index) {
        const Shape shape = padRank(to.outputShape(index), fused.shape.size());
        (fused.results[index].reduction ? passes[shape] : stores).push_back(index);
    }
    if (passes.empty()) passes[fused.shape] = {};
    // A store may overwrite an input, so stores wait for the last pass.
    for (const auto& [shape, sums] : passes)
        Pass(fused, shape, to).write(sums, shape == passes.rbegin()->first ? stores : std::vector<size_t>());
}

}  // namespace espalier::gpu
