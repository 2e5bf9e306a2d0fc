// Fused loops. Each set of reduced axes takes one pass, in which a thread adds up a share of one output.
// A fold then combines the shares. The order of every sum follows from the shape alone.
#include <algorithm>

#include "core/graph/functions.h"
#include "gpu/lowering/lowering.h"

namespace espalier::gpu {
namespace {

/// Enough to fill a large GPU.
constexpr int64_t kWantedThreads = 1 << 18;
/// A thread takes this many terms sooner than pay for a fold.
constexpr int64_t kShortSum = 16;
/// Bounds a thread's rounding errors, as long as the shares allow.
constexpr int64_t kLongSum = 1024;
constexpr int64_t kMostShares = 1 << 14;

class Pass {
public:
    /// `outputs` is the loop's shape, with 1 for each reduced axis.
    Pass(const FusedKernel& fused, const Shape& outputs, Lowering& to)
        : fused_(fused), to_(to), part_(to.newPart()), outputShape_(outputs), termShape_(fused.shape) {
        for (size_t axis = 0; axis < outputs.size(); ++axis) {
            termShape_[axis] /= outputs[axis];
            if (fused.shape[axis] > 1) alongRows_ = termShape_[axis] > 1;
        }
        outputs_ = elementCount(outputShape_);
        terms_ = elementCount(termShape_);
        if (terms_ <= kShortSum) return;
        const int64_t least = std::max<int64_t>(divideUp(terms_, kLongSum), alongRows_ ? kWarp : 1);
        shares_ =
            std::min({std::max(least, std::min(kWantedThreads / outputs_, terms_ / 4)), terms_, kMostShares});
        if (alongRows_ && shares_ > kWarp) shares_ -= shares_ % kWarp;
    }

    void write(const std::vector<size_t>& sums, const std::vector<size_t>& stores) {
        // Neighbouring threads go along the last axis, whether that is reduced or kept.
        if (alongRows_) {
            part_.line("const Index output = index / {0}, share = index % {0};", shares_);
        } else {
            part_.line("const Index output = index % {0}, share = index / {0};", outputs_);
        }
        for (const size_t sum : sums)
            part_.line("float sum{} = {};", sum, floatText(combineOf(sum).identity()));
        part_.line("for (Index term = share; term < {}; term += {}) {{", terms_, shares_);
        writeValues();
        for (const size_t store : stores) {
            part_.line("{}[{}] = v{};", part_.writes(to_.output(store)), offsetIn({.shape = fused_.shape}),
                       fused_.results[store].value);
        }
        for (const size_t sum : sums) {
            const Function fold = combineOf(sum).reduction == Reduction::Max ? Function::Max : Function::Add;
            part_.line("sum{} = {};", sum,
                       fmt::format(fmt::runtime(definitionOf(fold).source), fmt::format("sum{}", sum),
                                   fmt::format("v{}", fused_.results[sum].value)));
        }
        part_.line("}}");
        finish(sums);
    }

private:
    Combine combineOf(size_t result) const { return {*fused_.results[result].reduction}; }

    std::string offsetIn(const Operand& operand) const {
        const Strides strides = operand.stridesOver(fused_.shape);
        return fmt::format("{}{} + {}", operand.offset > 0 ? fmt::format("{} + ", operand.offset) : "",
                           offsetText("output", outputShape_, strides),
                           offsetText("term", termShape_, strides));
    }

    void writeValues() {
        int count = 0;
        for (size_t index = 0; index < to_.inputCount(); ++index)
            part_.line("const float v{} = {}[{}];", count++, part_.reads(to_.input(index)),
                       offsetIn(to_.inputOperand(index)));
        for (const double value : fused_.immediates)
            part_.line("const float v{} = {};", count++, floatText(value));
        const auto name = [](int value) { return fmt::format("v{}", value); };
        for (const auto& [function, operands] : fused_.code) {
            part_.line("const float v{} = {};", count++,
                       fmt::format(fmt::runtime(definitionOf(function).source), name(operands[0]),
                                   name(operands[1]), name(operands[2])));
        }
    }

    void finish(const std::vector<size_t>& sums) {
        std::vector<Command> folds;
        for (const size_t sum : sums) {
            const std::span<float> result = to_.output(sum);
            const std::span<float> partials = shares_ == 1 ? result : to_.scratch<float>(outputs_ * shares_);
            part_.line("{}[index] = sum{};", part_.writes(partials), sum);
            if (shares_ == 1) continue;
            const Fold fold{
                partials.data(),           result.data(), outputs_, shares_, alongRows_ ? shares_ : 1,
                alongRows_ ? 1 : outputs_, combineOf(sum)};
            folds.push_back({Folds{{fold}, 1}, regions(partials), regions(result)});
        }
        to_.commands.push_back(part_.finish(outputs_ * shares_, terms_ + shares_));
        std::ranges::move(folds, std::back_inserter(to_.commands));
    }

    const FusedKernel& fused_;
    Lowering& to_;
    PartWriter part_;
    Shape outputShape_, termShape_;
    int64_t outputs_, terms_, shares_ = 1;
    bool alongRows_ = false;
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
