// A sparse layer, forward and backward. A strip of one sample's row stays in eight registers while
// its list of indices is walked, so each index costs one load for each addition.
#include "core/cpu/simd.h"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/cpu/simd_sparse.cpp"
#include <hwy/foreach_target.h>
#include "core/cpu/simd_math-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace espalier::cpu::HWY_NAMESPACE {

using Activation = op::SparseAffine::Activation;

HWY_INLINE float factorAt(const SparseBlock& block, int64_t entry) {
    return block.factors != nullptr ? block.factors[entry] : 1.F;
}

HWY_INLINE bool inTable(const SparseBlock& block, int64_t index) {
    return index >= 0 && index < block.features;
}

struct Affine {
    const float* table;
    const float* bias;
    Activation activation;
    float* out;

    template <int Count, class D>
    HWY_INLINE void strip(D d, const SparseBlock& block, int64_t row, int64_t column) const {
        const auto lanes = static_cast<int64_t>(hn::Lanes(d));
        std::array<hn::Vec<D>, Count> sums;
        for (int part = 0; part < Count; ++part) sums[part] = hn::LoadU(d, bias + column + part * lanes);
        for (int64_t entry = row * block.listLength; entry < (row + 1) * block.listLength; ++entry) {
            if (!inTable(block, block.indices[entry])) continue;
            const float* from = table + block.indices[entry] * block.units + column;
            const auto factor = hn::Set(d, factorAt(block, entry));
            for (int part = 0; part < Count; ++part)
                sums[part] = hn::MulAdd(factor, hn::LoadU(d, from + part * lanes), sums[part]);
        }
        const auto least = hn::Set(d, activation == Activation::None ? -kInfinity : 0.F);
        const auto most =
            hn::Set(d, activation == Activation::None || activation == Activation::Relu ? kInfinity : 1.F);
        for (int part = 0; part < Count; ++part) {
            const auto y = hn::IfThenElse(hn::Lt(sums[part], least), least,
                                          hn::IfThenElse(hn::Gt(sums[part], most), most, sums[part]));
            hn::StoreU(activation == Activation::Screlu ? hn::Mul(y, y) : y, d,
                       out + row * block.units + column + part * lanes);
        }
    }
};

struct Scatter {
    const float* rows;
    float* table;

    template <int Count, class D>
    HWY_INLINE void strip(D d, const SparseBlock& block, int64_t row, int64_t column) const {
        const auto lanes = static_cast<int64_t>(hn::Lanes(d));
        const int64_t width = block.columns[1] - block.columns[0];
        std::array<hn::Vec<D>, Count> shares;
        for (int part = 0; part < Count; ++part)
            shares[part] = hn::LoadU(d, rows + row * block.units + column + part * lanes);
        for (int64_t entry = row * block.listLength; entry < (row + 1) * block.listLength; ++entry) {
            if (!inTable(block, block.indices[entry])) continue;
            float* to = table + block.indices[entry] * width + (column - block.columns[0]);
            const auto factor = hn::Set(d, factorAt(block, entry));
            for (int part = 0; part < Count; ++part) {
                hn::StoreU(hn::MulAdd(factor, shares[part], hn::LoadU(d, to + part * lanes)), d,
                           to + part * lanes);
            }
        }
    }
};

template <class Body>
HWY_INLINE void forEachStrip(const SparseBlock block, const Body body) {
    const hn::CappedTag<float, kMostLanes> d;
    const auto lanes = static_cast<int64_t>(hn::Lanes(d));
    for (int64_t row = block.rows[0]; row < block.rows[1]; ++row) {
        int64_t column = block.columns[0];
        for (; column + 8 * lanes <= block.columns[1]; column += 8 * lanes)
            body.template strip<8>(d, block, row, column);
        for (; column + lanes <= block.columns[1]; column += lanes)
            body.template strip<1>(d, block, row, column);
        for (; column < block.columns[1]; ++column)
            body.template strip<1>(hn::CappedTag<float, 1>(), block, row, column);
    }
}

void affine(const SparseBlock& block, const float* table, const float* bias, Activation activation,
            float* out) {
    forEachStrip(block, Affine{table, bias, activation, out});
}

void scatter(const SparseBlock& block, const float* rows, float* table) {
    forEachStrip(block, Scatter{rows, table});
}

SparseRoutines chooseSparse() { return {affine, scatter}; }

}  // namespace espalier::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace espalier::cpu {

HWY_EXPORT(chooseSparse);

SparseRoutines sparseRoutines() { return HWY_DYNAMIC_DISPATCH(chooseSparse)(); }

}  // namespace espalier::cpu
#endif
