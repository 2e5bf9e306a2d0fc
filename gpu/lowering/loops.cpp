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
    Pass(const Loop& loop, const Shape& outputs, Lowering& to)
        : loop_(loop), to_(to), part_(to.newPart()), outputShape_(outputs), termShape_(loop.shape) {
        for (size_t axis = 0; axis < outputs.size(); ++axis) {
            termShape_[axis] /= outputs[axis];
            if (loop.shape[axis] > 1) alongRows_ = termShape_[axis] > 1;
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
            part_.line("{}[{}] = v{};", part_.writes(to_.output(store)), offsetIn(loop_.shape),
                       loop_.results[store].value);
        }
        for (const size_t sum : sums) {
            const Function fold = combineOf(sum).reduction == Reduction::Max ? Function::Max : Function::Add;
            part_.line("sum{} = {};", sum,
                       fmt::format(fmt::runtime(definitionOf(fold).source), fmt::format("sum{}", sum),
                                   fmt::format("v{}", loop_.results[sum].value)));
        }
        part_.line("}}");
        finish(sums);
    }

private:
    Combine combineOf(size_t result) const { return {*loop_.results[result].reduction}; }

    std::string offsetIn(const Shape& shape) const {
        const Strides strides = broadcastStrides(shape, loop_.shape);
        return offsetText("output", outputShape_, strides) + " + " + offsetText("term", termShape_, strides);
    }

    void writeValues() {
        int count = 0;
        for (size_t place = 0; place < to_.inputCount(); ++place)
            part_.line("const float v{} = {}[{}];", count++, part_.reads(to_.input(place)),
                       offsetIn(to_.inputShape(place)));
        for (const double value : loop_.immediates)
            part_.line("const float v{} = {};", count++, floatText(value));
        const auto name = [](int value) { return fmt::format("v{}", value); };
        for (const auto& [function, operands] : loop_.code) {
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

    const Loop& loop_;
    Lowering& to_;
    PartWriter part_;
    Shape outputShape_, termShape_;
    int64_t outputs_, terms_, shares_ = 1;
    bool alongRows_ = false;
};

}  // namespace

void lower(const Loop& loop, Lowering& to) {
    std::map<Shape, std::vector<size_t>> passes;
    std::vector<size_t> stores;
    for (size_t place = 0; place < loop.results.size(); ++place) {
        const Shape shape = padRank(to.outputShape(place), loop.shape.size());
        (loop.results[place].reduction ? passes[shape] : stores).push_back(place);
    }
    if (passes.empty()) passes[loop.shape] = {};
    // A store may overwrite an input, so stores wait for the last pass.
    for (const auto& [shape, sums] : passes)
        Pass(loop, shape, to).write(sums, shape == passes.rbegin()->first ? stores : std::vector<size_t>());
}

}  // namespace espalier::gpu
