// The vector routines of the composites that the CPU keeps.
#pragma once

#include "core/cpu/simd/simd.h"

namespace espalier::cpu {

struct NormRows {
    const float *x, *scale;
    int64_t rows, columns;
    float epsilon;
};

/// Attention's scores for some queries, in rows that lie side by side.
struct ScoreRows {
    float* scores;
    int64_t rows, keys;
    float scale;
    /// Null, or 0 for each key that no query sees.
    const float* mask;
    /// How many keys the first row sees. Each row sees one more.
    int64_t seen;
};

struct RowStep {
    /// The share of the largest square so far that still counts.
    float kept;
    float stepSize, epsilon, l1, l2;
    int64_t units;
};

struct RowWiseRoutines {
    void (*layerNorm)(const NormRows& rows, const float* shift, float* y);
    /// It adds to the last two.
    void (*layerNormGradient)(const NormRows& rows, const float* gradient, float* ofX, float* ofScale,
                              float* ofShift);
    void (*softmax)(const ScoreRows& rows);
    /// Turns the gradient of the shares that softmax() left into that of the scores.
    void (*softmaxGradient)(const ScoreRows& rows, float* gradient);
    void (*gelu)(const float* x, float* y, int64_t count);
    void (*geluGradient)(const float* x, const float* gradient, float* ofX, int64_t count);
    float (*sumOfSquares)(const float* x, int64_t count);
    void (*rowAdamax)(const RowStep& step, const float* gradient, float* row, float& square);
};
RowWiseRoutines rowWiseRoutines();

/// One step of one sample. Each pointer is to one or more runs of `units`.
struct Cell {
    static constexpr int64_t kHiddenBefore = 4, kCellBefore = 5;

    int64_t units;
    /// Six runs. Going forward, the step's own share of each gate is given in the first few. They are then
    /// replaced by the four values of its gates, the hidden state before the step, and the cell before it.
    float* notes;
    /// Going forward they are the state, and going back its gradient. Both are updated.
    float *hidden, *cell;
};

struct CellRoutines {
    /// `carried` is the hidden state's share of each gate.
    void (*forward)(const Cell& cell, const float* carried);
    /// Gives the gradients of the two shares, which are one array for an LSTM. What passes through the
    /// carried share is yet to be added to the hidden state's.
    void (*backward)(const Cell& cell, float* ofOwn, float* ofCarried);
};
struct RecurrentRoutines {
    CellRoutines lstm, gru;
};
RecurrentRoutines recurrentRoutines();

}  // namespace espalier::cpu
