// Fused kernels. Each set of reduced axes takes one pass, in which a thread adds up a share of one output.
// A tree of folds then combines the shares. The order of every sum follows from the shape alone.
#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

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
/// Enough values loaded at once to hide their wait. Left to itself, NVRTC unrolls further and takes twice as
/// long.
constexpr int64_t kLoadsAtOnce = 8;
constexpr int64_t kLanes = 4;

/// How many neighbours on the last axis a thread takes, with one load or store for each operand.
int64_t lanesOf(const FusedKernel& fused, const Lowering& to) {
    const auto isAligned = [&](const Operand& operand) {
        Strides strides = operand.stridesOver(fused.shape);
        const int64_t last = std::exchange(strides.back(), operand.offset);
        return last == 0 ||
               (last == 1 && std::ranges::all_of(strides, [](int64_t step) { return step % kLanes == 0; }));
    };
    const bool can = !fused.shape.empty() && fused.shape.back() % kLanes == 0 &&
                     std::ranges::all_of(to.kernel().inputs, isAligned);
    return can && elementCount(fused.shape) >= to.target().limits.leastForVectors ? kLanes : 1;
}

/// Its indices, and its partial results, are laid out as [outer, share, inner]. `inner` holds the axes after
/// the last that is reduced, so neighbouring threads touch neighbouring addresses. Outputs and terms are
/// counted in vectors.
class Pass {
public:
    /// `outputs` is the kernel's shape, with 1 for each reduced axis.
    Pass(const FusedKernel& fused, Shape outputs, Lowering& to)
        : fused_(fused), to_(to), part_(to.newPart()), termShape_(fused.shape), lanes_(lanesOf(fused, to)) {
        if (lanes_ > 1) {
            sumLanes_ = outputs.back() > 1 ? lanes_ : 1;
            outputs.back() /= sumLanes_;
            termShape_.back() /= lanes_;
        }
        outputShape_ = outputs;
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
        for (const size_t sum : sums) {
            if (sumLanes_ == 1) {
                part_.line("float sum{} = {};", sum, identityOf(sum));
            } else {
                part_.line("Vector<float> sum{0} = {{{{{1}, {1}, {1}, {1}}}}};", sum, identityOf(sum));
            }
        }
        part_.line("#pragma unroll {}", kLoadsAtOnce / lanes_);
        if (inner_ == 1) {
            part_.line("for (Index term = share; term < {}; term += {}) {{", terms_, shares_);
        } else {
            part_.line("for (Index term = share * {0}; term < (share + 1) * {0} && term < {1}; ++term) {{",
                       each, terms_);
        }
        writeTerm(sums, stores);
        part_.line("}}");
        Partials partials = finish(part_, sums, {.shares = shares_, .lanes = sumLanes_, .terms = each});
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
        const int64_t wanted = std::max(least, std::min(kWantedThreads / (outputs_ * sumLanes_), terms_ / 8));
        return static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(std::min(wanted, kMostShares))));
    }

    bool isMaximum(size_t sum) const { return fused_.results[sum].reduction == Reduction::Max; }
    std::string identityOf(size_t sum) const { return floatText(isMaximum(sum) ? -INFINITY : 0); }

    void accumulate(PartWriter& part, size_t sum, std::string_view lane, const std::string& value) const {
        const std::string name = fmt::format("sum{}{}", sum, lane);
        part.line(
            "{} = {};", name,
            fmt::format(fmt::runtime(definitionOf(isMaximum(sum) ? Function::Max : Function::Add).source),
                        name, value));
    }

    Walk walkOf(const Operand& operand, int64_t elements) const {
        Walk walk = stridedWalk(fused_.shape, orderedAxes_, operand.stridesOver(fused_.shape), operand.offset,
                                elements);
        walk.slices = std::gcd(walk.slices, slices_);
        return walk;
    }

    std::string offsetIn(const Operand& operand) const {
        Strides strides = operand.stridesOver(fused_.shape);
        if (lanes_ > 1) strides.back() *= lanes_;
        return fmt::format("(Signed)({} + {})", offsetText("output", outputShape_, strides),
                           offsetText("term", termShape_, strides));
    }

    /// Returns the expression for its value in the lane at hand.
    std::string loadInput(size_t index) {
        const Operand& operand = to_.kernel().inputs[index];
        const Values values = to_.inputValues(index);
        const Walk walk = walkOf(operand, values.count);
        if (lanes_ == 1 || operand.stridesOver(fused_.shape).back() == 0)
            return part_.load(values, walk, offsetIn(operand));
        part_.line("const Vector<{0}> in{1} = *(const Vector<{0}>*)({2} + {3});", typeText(values.type),
                   index, part_.reads(values, walk), offsetIn(operand));
        return widenedText(values.type, fmt::format("in{}.at[lane]", index));
    }

    void writeValues(const Names& inputs) {
        int count = 0;
        for (const std::string& input : inputs) part_.line("const float v{} = {};", count++, input);
        for (const double value : fused_.immediates)
            part_.line("const float v{} = {};", count++, floatText(value));
        const auto name = [](int value) { return fmt::format("v{}", value); };
        for (const auto& [function, operands] : fused_.code) {
            part_.line("const float v{} = {};", count++,
                       fmt::format(fmt::runtime(definitionOf(function).source), name(operands[0]),
                                   name(operands[1]), name(operands[2])));
        }
    }

    void writeTerm(const std::vector<size_t>& sums, const std::vector<size_t>& stores) {
        const Operand whole{.shape = fused_.shape};
        const Walk walk = walkOf(whole, elementCount(fused_.shape));
        const auto valueOf = [&](size_t result) { return fmt::format("v{}", fused_.results[result].value); };
        Names inputs;
        for (size_t index = 0; index < to_.inputCount(); ++index) inputs.push_back(loadInput(index));
        if (lanes_ == 1) {
            writeValues(inputs);
            for (const size_t sum : sums) accumulate(part_, sum, "", valueOf(sum));
            for (const size_t store : stores)
                part_.store(to_.outputValues(store), walk, offsetIn(whole), valueOf(store));
            return;
        }
        for (const size_t store : stores)
            part_.line("Vector<{}> out{};", typeText(to_.outputValues(store).type), store);
        part_.line("#pragma unroll\nfor (int lane = 0; lane < {}; ++lane) {{", lanes_);
        writeValues(inputs);
        for (const size_t sum : sums) accumulate(part_, sum, sumLanes_ > 1 ? ".at[lane]" : "", valueOf(sum));
        for (const size_t store : stores)
            part_.line("out{}.at[lane] = {};", store,
                       narrowedText(to_.outputValues(store).type, valueOf(store)));
        part_.line("}}");
        for (const size_t store : stores) {
            const Values values = to_.outputValues(store);
            part_.line("*(Vector<{}>*)({} + {}) = out{};", typeText(values.type), part_.writes(values, walk),
                       offsetIn(whole), store);
        }
    }

    /// What a part leaves: how many shares each output still has, and how many sums and terms a thread has.
    struct Stage {
        int64_t shares, lanes, terms;
    };

    Partials finish(PartWriter& part, const std::vector<size_t>& sums, const Stage& stage) {
        const int64_t count = outputs_ * sumLanes_ * stage.shares;
        Partials partials;
        for (const size_t sum : sums) {
            partials.push_back(stage.shares == 1 ? to_.output(sum) : to_.scratch<float>(count));
            const std::string target = part.writes(partials.back(), kInStep);
            part.line("{}[index] = sum{};",
                      stage.lanes == 1 ? target : fmt::format("((Vector<float>*){})", target), sum);
        }
        to_.add(part.finish(count / stage.lanes, stage.terms, 2 * terms_ + shares_));
        return partials;
    }

    Partials fold(const Partials& partials, const std::vector<size_t>& sums, int64_t shares) {
        const int64_t fanIn = std::min(shares, kFanIn), left = shares / fanIn;
        PartWriter part = to_.newPart();
        for (size_t index = 0; index < sums.size(); ++index) {
            part.line("float sum{} = {};", sums[index], identityOf(sums[index]));
            part.line("#pragma unroll {}", kLoadsAtOnce);
            part.line("for (Index share = 0; share < {}; ++share) {{", fanIn);
            part.line("const float value = {0}[(index / {1} * {2} + share) * {1} + index % {1}];",
                      part.reads(partials[index], {outputs_ / inner_ * left}), inner_ * sumLanes_, fanIn);
            accumulate(part, sums[index], "", "value");
            part.line("}}");
        }
        return finish(part, sums, {.shares = left, .lanes = 1, .terms = fanIn});
    }

    const FusedKernel& fused_;
    Lowering& to_;
    PartWriter part_;
    Shape outputShape_, termShape_;
    int64_t lanes_;
    /// The lanes are separate outputs, unless the last axis is reduced.
    int64_t sumLanes_ = 1;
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
