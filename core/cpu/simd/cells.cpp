// The cells of an LSTM and of a GRU: all of a step but its matrix products. The gates are in PyTorch's order.
#include "core/cpu/simd/composites.h"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/cpu/simd/cells.cpp"
#include <hwy/foreach_target.h>
#include "core/cpu/simd/math-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace espalier::cpu::HWY_NAMESPACE {

/// Some neighbouring units of a cell.
template <class D>
struct Units {
    D d;
    int64_t first, count;

    HWY_INLINE auto load(const float* runs, int64_t run = 0) const {
        return hn::LoadU(d, runs + run * count + first);
    }
    template <class V>
    HWY_INLINE void store(V value, float* runs, int64_t run = 0) const {
        hn::StoreU(value, d, runs + run * count + first);
    }

    // The slopes of sigmoid and tanh, from their values.
    template <class V>
    HWY_INLINE V ofSigmoid(V gradient, V y) const {
        return hn::Mul(gradient, hn::NegMulAdd(y, y, y));
    }
    template <class V>
    HWY_INLINE V ofTanh(V gradient, V y) const {
        return hn::Mul(gradient, hn::NegMulAdd(y, y, hn::Set(d, 1.F)));
    }
};

template <class Body>
HWY_INLINE void forEachUnit(int64_t count, const Body& body) {
    forEachVector(count, [&](auto d, int64_t first) HWY_ATTR { body(Units<decltype(d)>{d, first, count}); });
}

void lstmForward(const Cell& given, const float* carried) {
    const Cell cell = given;
    forEachUnit(cell.units, [&](auto u) HWY_ATTR {
        const auto gate = [&](int index)
                              HWY_ATTR { return hn::Add(u.load(cell.notes, index), u.load(carried, index)); };
        const std::array gates{vectorSigmoid(u.d, gate(0)), vectorSigmoid(u.d, gate(1)),
                               vectorTanh(u.d, gate(2)), vectorSigmoid(u.d, gate(3))};
        for (int index = 0; index < 4; ++index) u.store(gates[index], cell.notes, index);
        u.store(u.load(cell.hidden), cell.notes, Cell::kHiddenBefore);
        u.store(u.load(cell.cell), cell.notes, Cell::kCellBefore);
        u.store(hn::MulAdd(gates[1], u.load(cell.cell), hn::Mul(gates[0], gates[2])), cell.cell);
    });
    // Apart, so that the processor overlaps the work of several units.
    forEachUnit(cell.units, [&](auto u) HWY_ATTR {
        u.store(hn::Mul(u.load(cell.notes, 3), vectorTanh(u.d, u.load(cell.cell))), cell.hidden);
    });
}

void lstmBackward(const Cell& given, float* ofGates, float* /*ofCarried*/) {
    const Cell cell = given;
    forEachUnit(cell.units, [&](auto u) HWY_ATTR {
        const auto opened = u.load(cell.notes, 0), kept = u.load(cell.notes, 1),
                   fresh = u.load(cell.notes, 2);
        const auto shown = u.load(cell.notes, 3), before = u.load(cell.notes, Cell::kCellBefore);
        const auto squashed = vectorTanh(u.d, hn::MulAdd(kept, before, hn::Mul(opened, fresh)));
        const auto ofHidden = u.load(cell.hidden);
        const auto ofCell = hn::Add(u.load(cell.cell), u.ofTanh(hn::Mul(ofHidden, shown), squashed));
        u.store(u.ofSigmoid(hn::Mul(ofCell, fresh), opened), ofGates, 0);
        u.store(u.ofSigmoid(hn::Mul(ofCell, before), kept), ofGates, 1);
        u.store(u.ofTanh(hn::Mul(ofCell, opened), fresh), ofGates, 2);
        u.store(u.ofSigmoid(hn::Mul(ofHidden, squashed), shown), ofGates, 3);
        u.store(hn::Mul(ofCell, kept), cell.cell);
        u.store(hn::Zero(u.d), cell.hidden);
    });
}

/// Its fourth note is the hidden state's share of the third gate.
void gruForward(const Cell& given, const float* carried) {
    const Cell cell = given;
    forEachUnit(cell.units, [&](auto u) HWY_ATTR {
        for (int index = 0; index < 2; ++index)
            u.store(vectorSigmoid(u.d, hn::Add(u.load(cell.notes, index), u.load(carried, index))),
                    cell.notes, index);
    });
    forEachUnit(cell.units, [&](auto u) HWY_ATTR {
        const auto recalled = u.load(carried, 2), before = u.load(cell.hidden);
        const auto fresh =
            vectorTanh(u.d, hn::MulAdd(u.load(cell.notes, 0), recalled, u.load(cell.notes, 2)));
        u.store(fresh, cell.notes, 2);
        u.store(recalled, cell.notes, 3);
        u.store(before, cell.notes, Cell::kHiddenBefore);
        u.store(hn::MulAdd(u.load(cell.notes, 1), hn::Sub(before, fresh), fresh), cell.hidden);
    });
}

void gruBackward(const Cell& given, float* ofOwn, float* ofCarried) {
    const Cell cell = given;
    forEachUnit(cell.units, [&](auto u) HWY_ATTR {
        const auto reset = u.load(cell.notes, 0), update = u.load(cell.notes, 1),
                   fresh = u.load(cell.notes, 2);
        const auto ofHidden = u.load(cell.hidden);
        const auto ofFresh = u.ofTanh(hn::NegMulAdd(ofHidden, update, ofHidden), fresh);
        const auto ofReset = u.ofSigmoid(hn::Mul(ofFresh, u.load(cell.notes, 3)), reset);
        const auto ofUpdate =
            u.ofSigmoid(hn::Mul(ofHidden, hn::Sub(u.load(cell.notes, Cell::kHiddenBefore), fresh)), update);
        for (float* const share : {ofOwn, ofCarried}) {
            u.store(ofReset, share, 0);
            u.store(ofUpdate, share, 1);
        }
        u.store(ofFresh, ofOwn, 2);
        u.store(hn::Mul(ofFresh, reset), ofCarried, 2);
        u.store(hn::Mul(ofHidden, update), cell.hidden);
    });
}

RecurrentRoutines chooseRecurrent() { return {{lstmForward, lstmBackward}, {gruForward, gruBackward}}; }

}  // namespace espalier::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace espalier::cpu {

HWY_EXPORT(chooseRecurrent);

RecurrentRoutines recurrentRoutines() { return HWY_DYNAMIC_DISPATCH(chooseRecurrent)(); }

}  // namespace espalier::cpu
#endif
