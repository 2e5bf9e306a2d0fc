// Attention, one head and one block of queries at a time. The scores are never whole, and the gradient
// computes them again, so memory is linear in the length.
#include <cmath>

#include "core/cpu/composites/catalogue.h"
#include "core/cpu/simd/composites.h"
#include "core/cpu/workspace.h"

namespace espalier::cpu {
namespace {

class AttentionRunner {
public:
    AttentionRunner(const op::Composite& op, const Request& request)
        : isGradient_(op.kind == CompositeKind::AttentionGradient),
          isCausal_(op.isCausal),
          hasMask_(request.kernel.inputs.size() > (isGradient_ ? 4 : 3)),
          queries_(request.input(0)[1]),
          keys_(request.input(1)[1]),
          heads_(request.input(0)[2]),
          depth_(request.input(0)[3]),
          width_(request.input(2)[3]),
          parallelFor_(request.parallelFor(request.input(0)[0] * heads_)) {
        // The gradient's products have the block as their depth, so it cannot be very short.
        const int64_t fitting = std::max<int64_t>(48, caches().second / 4 / keys_);
        block_ = std::min(
            queries_, roundUp(divideUp(queries_, divideUp(queries_, fitting)), product_.blocking.tileRows));
        workspace_ = layout_.add<float>(product_.workspaceFloats);
        scores_ = layout_.add<float>(block_ * keys_);
        turnedKeys_ = layout_.add<float>(product_.packedFloats(depth_, keys_));
        // The values going forward, and the keys going back.
        plain_ = layout_.add<float>(product_.packedFloats(keys_, isGradient_ ? depth_ : width_));
        if (!isGradient_) return;
        ofScores_ = layout_.add<float>(block_ * keys_);
        turnedValues_ = layout_.add<float>(product_.packedFloats(width_, keys_));
    }

    size_t workspaceBytes() const { return layout_.bytes(parallelFor_.parts()); }

    void operator()(const KernelMemory& memory) const {
        parallelFor_([&](int part, int64_t begin, int64_t end) {
            for (int64_t index = begin; index < end; ++index) {
                const Head head{memory, layout_.part(memory, part), index / heads_, index % heads_};
                if (isGradient_) {
                    backward(head);
                } else {
                    forward(head);
                }
            }
        });
    }

private:
    struct Head {
        const KernelMemory& memory;
        std::byte* own;
        int64_t sample, number;
    };

    /// Of a head's steps in a tensor of [N, steps, heads, width].
    int64_t offsetOf(const Head& head, int64_t steps, int64_t width) const {
        return (head.sample * steps * heads_ + head.number) * width;
    }
    MatrixView operand(const Head& head, size_t index, int64_t steps, int64_t width) const {
        return {head.memory.input<float>(index) + offsetOf(head, steps, width), heads_ * width, 1};
    }
    static MatrixView turned(MatrixView view) { return {view.data, view.columnStride, view.rowStride}; }

    MatrixView packedKeys(const Head& head) const {
        return product_.pack(turned(operand(head, 1, keys_, depth_)), depth_, keys_,
                             turnedKeys_.in(head.own).data());
    }

    void multiply(const Head& head, const Product& product) const {
        product_.run(product, workspace_.in(head.own).data());
    }

    /// The softmax for the block of queries from `first`. Keys that none of them sees are left out.
    ScoreRows sharesOf(const Head& head, MatrixView keys, int64_t first) const {
        const int64_t rows = std::min(block_, queries_ - first);
        const ScoreRows shares{.scores = scores_.in(head.own).data(),
                               .rows = rows,
                               .keys = isCausal_ ? std::min(keys_, first + rows) : keys_,
                               .scale = 1 / std::sqrt(static_cast<float>(depth_)),
                               .mask = hasMask_ ? head.memory.input<float>(3) + head.sample * keys_ : nullptr,
                               .seen = isCausal_ ? first + 1 : keys_};
        multiply(head, {operand(head, 0, queries_, depth_).from(first, 0), keys, shares.scores, shares.keys,
                        rows, shares.keys, depth_});
        rowWise_.softmax(shares);
        return shares;
    }

    void forward(const Head& head) const {
        const MatrixView keys = packedKeys(head);
        const MatrixView values =
            product_.pack(operand(head, 2, keys_, width_), keys_, width_, plain_.in(head.own).data());
        float* const out = head.memory.output<float>() + offsetOf(head, queries_, width_);
        for (int64_t first = 0; first < queries_; first += block_) {
            const ScoreRows shares = sharesOf(head, keys, first);
            multiply(head, {{shares.scores, shares.keys, 1},
                            values,
                            out + first * heads_ * width_,
                            heads_ * width_,
                            shares.rows,
                            width_,
                            shares.keys});
        }
    }

    void backward(const Head& head) const {
        const KernelMemory& memory = head.memory;
        const MatrixView turnedKeys = packedKeys(head);
        const MatrixView keys =
            product_.pack(operand(head, 1, keys_, depth_), keys_, depth_, plain_.in(head.own).data());
        const MatrixView turnedValues = product_.pack(turned(operand(head, 2, keys_, width_)), width_, keys_,
                                                      turnedValues_.in(head.own).data());
        float* const ofQueries = memory.output<float>(0) + offsetOf(head, queries_, depth_);
        float* const ofKeys = memory.output<float>(1) + offsetOf(head, keys_, depth_);
        float* const ofValues = memory.output<float>(2) + offsetOf(head, keys_, width_);
        float* const ofScores = ofScores_.in(head.own).data();
        // The first block writes the keys that it sees, and the others add.
        for (int64_t key = isCausal_ ? block_ : keys_; key < keys_; ++key) {
            std::fill_n(ofKeys + key * heads_ * depth_, depth_, 0.F);
            std::fill_n(ofValues + key * heads_ * width_, width_, 0.F);
        }
        for (int64_t first = 0; first < queries_; first += block_) {
            const ScoreRows shares = sharesOf(head, turnedKeys, first);
            const int64_t rows = shares.rows, seen = shares.keys;
            const MatrixView gradient =
                operand(head, memory.inputs.size() - 1, queries_, width_).from(first, 0);
            multiply(head, {{shares.scores, 1, seen},
                            gradient,
                            ofValues,
                            heads_ * width_,
                            seen,
                            width_,
                            rows,
                            first > 0});
            multiply(head, {gradient, turnedValues, ofScores, seen, rows, seen, width_});
            rowWise_.softmaxGradient(shares, ofScores);
            multiply(head, {{ofScores, seen, 1},
                            keys,
                            ofQueries + first * heads_ * depth_,
                            heads_ * depth_,
                            rows,
                            depth_,
                            seen});
            multiply(head, {{ofScores, 1, seen},
                            operand(head, 0, queries_, depth_).from(first, 0),
                            ofKeys,
                            heads_ * depth_,
                            seen,
                            depth_,
                            rows,
                            first > 0});
        }
    }

    bool isGradient_, isCausal_, hasMask_;
    /// `depth_` is that of queries and keys, and `width_` that of values.
    int64_t queries_, keys_, heads_, depth_, width_, block_ = 0;
    ParallelFor parallelFor_;
    ProductRoutine product_ = productRoutine();
    RowWiseRoutines rowWise_ = rowWiseRoutines();
    WorkspaceLayout layout_;
    WorkspaceArray<float> workspace_, scores_, ofScores_, turnedKeys_, turnedValues_, plain_;
};

}  // namespace

HostKernel prepareAttention(const op::Composite& op, const Request& request) {
    const AttentionRunner runner(op, request);
    return {runner, runner.workspaceBytes()};
}

}  // namespace espalier::cpu
