// Sums of listed rows, and their reverse. A strip of one row stays in eight registers while its list is
// walked, so each entry costs one load for each addition.
#include "core/cpu/simd/simd.h"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/cpu/simd/sparse.cpp"
#include <hwy/foreach_target.h>
#include "core/cpu/simd/math-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace espalier::cpu::HWY_NAMESPACE {

using Activation = op::SparseAffine::Activation;

HWY_INLINE bool inTable(int64_t row, int64_t rows) {
    return static_cast<uint64_t>(row) < static_cast<uint64_t>(rows);
}

template <bool Scaled>
struct Gather {
    RowLists lists;
    MatrixView table;
    int64_t tableRows;
    Activation activation;

    template <int Count, class D>
    HWY_INLINE void strip(D d, IndexRange entries, const RowBlock& block, int64_t list,
                          int64_t column) const {
        constexpr int64_t kStep = hn::MaxLanes(D());
        std::array<hn::Vec<D>, Count> sums;
        for (int part = 0; part < Count; ++part)
            sums[part] = hn::LoadU(d, block.from + list * block.fromStride + column + part * kStep);
        for (int64_t entry = entries[0]; entry < entries[1]; ++entry) {
            if (!inTable(lists.entries[entry], tableRows)) continue;
            const float* from = table.data + lists.entries[entry] * table.rowStride + column;
            for (int part = 0; part < Count; ++part) {
                const auto term = hn::LoadU(d, from + part * kStep);
                sums[part] = Scaled ? hn::MulAdd(hn::Set(d, lists.factors[entry]), term, sums[part])
                                    : hn::Add(term, sums[part]);
            }
        }
        const auto most = hn::Set(d, activation == Activation::Relu ? kInfinity : 1.F);
        for (int part = 0; part < Count; ++part) {
            auto y = sums[part];
            if (activation != Activation::None)
                y = hn::IfThenZeroElse(hn::Lt(y, hn::Zero(d)), hn::IfThenElse(hn::Gt(y, most), most, y));
            hn::StoreU(activation == Activation::Screlu ? hn::Mul(y, y) : y, d,
                       block.to + list * block.toStride + column + part * kStep);
        }
    }
};

struct Scatter {
    RowLists lists;
    int64_t tableRows;

    template <int Count, class D>
    HWY_INLINE void strip(D d, IndexRange entries, const RowBlock& block, int64_t list,
                          int64_t column) const {
        constexpr int64_t kStep = hn::MaxLanes(D());
        std::array<hn::Vec<D>, Count> given;
        for (int part = 0; part < Count; ++part)
            given[part] = hn::LoadU(d, block.from + list * block.fromStride + column + part * kStep);
        for (int64_t entry = entries[0]; entry < entries[1]; ++entry) {
            const int64_t row = lists.entries[entry] - lists.firstRow;
            if (!inTable(row, tableRows)) continue;
            float* to = block.to + row * block.toStride + column;
            const auto factor = hn::Set(d, lists.factors != nullptr ? lists.factors[entry] : 1.F);
            for (int part = 0; part < Count; ++part)
                hn::StoreU(hn::MulAdd(factor, given[part], hn::LoadU(d, to + part * kStep)), d,
                           to + part * kStep);
        }
    }
};

template <class Body>
HWY_INLINE void forEachStrip(const RowBlock block, const Body body) {
    const RowLists& lists = body.lists;
    for (int64_t list = 0; list < block.rows; ++list) {
        IndexRange entries = lists.starts != nullptr
                                 ? IndexRange{lists.starts[list], lists.starts[list + 1]}
                                 : IndexRange{list * lists.length, (list + 1) * lists.length};
        // Padding may be most of a list, and each strip would walk it.
        while (entries[1] > entries[0] && lists.entries[entries[1] - 1] < 0) --entries[1];
        int64_t column = 0;
        for (; column + 8 * kLanes <= block.columns; column += 8 * kLanes)
            body.template strip<8>(Vectors(), entries, block, list, column);
        for (; column + 4 * kLanes <= block.columns; column += 4 * kLanes)
            body.template strip<4>(Vectors(), entries, block, list, column);
        for (; column + kLanes <= block.columns; column += kLanes)
            body.template strip<1>(Vectors(), entries, block, list, column);
        constexpr hn::CappedTag<float, 4> kFew;
        constexpr int64_t kFewLanes = hn::MaxLanes(kFew);
        for (; column + 2 * kFewLanes <= block.columns; column += 2 * kFewLanes)
            body.template strip<2>(kFew, entries, block, list, column);
        for (; column + kFewLanes <= block.columns; column += kFewLanes)
            body.template strip<1>(kFew, entries, block, list, column);
        for (; column + 2 <= block.columns; column += 2)
            body.template strip<2>(Scalars(), entries, block, list, column);
        for (; column < block.columns; ++column)
            body.template strip<1>(Scalars(), entries, block, list, column);
    }
}

void gather(const RowLists& lists, MatrixView table, int64_t tableRows, const RowBlock& block,
            Activation activation) {
    if (lists.factors != nullptr)
        return forEachStrip(block, Gather<true>{lists, table, tableRows, activation});
    forEachStrip(block, Gather<false>{lists, table, tableRows, activation});
}

void scatter(const RowLists& lists, int64_t tableRows, const RowBlock& block) {
    forEachStrip(block, Scatter{lists, tableRows});
}

SparseRoutines chooseSparse() { return {gather, scatter}; }

}  // namespace espalier::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace espalier::cpu {

HWY_EXPORT(chooseSparse);

SparseRoutines sparseRoutines() { return HWY_DYNAMIC_DISPATCH(chooseSparse)(); }

}  // namespace espalier::cpu
#endif
