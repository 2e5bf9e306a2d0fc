// The second half of a reduction: a warp or a block combines the partial results of one output. That
// step, which is CUB's, is the only place where our threads work together.
#pragma once

#include <cmath>

#include "gpu/kernels/body.h"

namespace espalier::gpu {

struct Combine {
    Reduction reduction;

    ESPALIER_ANYWHERE float identity() const { return reduction == Reduction::Sum ? 0 : -INFINITY; }
    ESPALIER_ANYWHERE float operator()(float a, float b) const {
        if (reduction == Reduction::Sum) return a + b;
        return a > b || a != a ? a : b;
    }
};

struct Fold {
    const float* partials;
    float* results;
    int64_t outputs, parts, outputStride, partStride;
    Combine combine;

    /// The threads that share an output.
    ESPALIER_ANYWHERE int lanes() const { return parts > kBlock ? kBlock : kWarp; }
    ESPALIER_ANYWHERE int64_t blocks() const { return divideUp(outputs * lanes(), kBlock); }
};

/// One thread's part in a fold.
struct FoldLane {
    const Fold& fold;
    int64_t output;
    int lane;

    ESPALIER_ANYWHERE float value() const {
        float total = fold.combine.identity();
        for (int64_t part = lane; output < fold.outputs && part < fold.parts; part += fold.lanes())
            total = fold.combine(total, fold.partials[output * fold.outputStride + part * fold.partStride]);
        return total;
    }

    /// Lane 0 is given the combined values of all lanes.
    ESPALIER_ANYWHERE void finish(float combined) const {
        if (lane == 0 && output < fold.outputs) fold.results[output] = combined;
    }
};

/// Several folds in one launch. A block never straddles two.
struct Folds {
    static constexpr int kMost = 32;
    std::array<Fold, kMost> folds;
    int count;

    ESPALIER_ANYWHERE int64_t blocks() const {
        int64_t total = 0;
        for (int index = 0; index < count; ++index) total += folds[index].blocks();
        return total;
    }

    ESPALIER_ANYWHERE FoldLane laneOf(int64_t block, int thread) const {
        int index = 0;
        for (; block >= folds[index].blocks(); ++index) block -= folds[index].blocks();
        const int lanes = folds[index].lanes();
        return {folds[index], (block * kBlock + thread) / lanes, thread % lanes};
    }
};

}  // namespace espalier::gpu
