// Element-wise functions, folds and random numbers over runs of floats.
#include <utility>

#include "core/cpu/simd.h"
#include "core/graph/functions.h"
#include "core/graph/random.h"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/cpu/simd_map.cpp"
#include <hwy/foreach_target.h>
#include "core/cpu/simd_math-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace espalier::cpu::HWY_NAMESPACE {

using Vectors = hn::CappedTag<float, kMostLanes>;
using Scalars = hn::CappedTag<float, 1>;

/// For functions that networks seldom spend time in: the C library gets their edge cases right.
template <class D, class V>
HWY_INLINE V laneByLane(D d, Function function, V a, V b) {
    std::array<float, kMostLanes> first{};
    std::array<float, kMostLanes> second{};
    hn::StoreU(a, d, first.data());
    hn::StoreU(b, d, second.data());
    const auto evaluate = definitionOf(function).evaluate;
    for (size_t lane = 0; lane < hn::Lanes(d); ++lane)
        first[lane] = static_cast<float>(evaluate(first[lane], second[lane], 0));
    return hn::LoadU(d, first.data());
}

template <Function F, class D, class V>
HWY_INLINE V apply(D d, V a, V b, V c) {
    const V zero = hn::Zero(d);
    const V one = hn::Set(d, 1.F);
    switch (F) {
    case Function::Copy:
    case Function::Detach:
        break;
    case Function::Negate:
        return hn::Neg(a);
    case Function::Exp:
        return vectorExp(d, a);
    case Function::Expm1:
        return vectorExpm1(d, a);
    case Function::Log:
        return vectorLog(d, a);
    case Function::Sqrt:
        return hn::Sqrt(a);
    case Function::Relu:
        return hn::IfThenZeroElse(hn::Le(a, zero), a);
    case Function::Sigmoid:
        return hn::Div(one, hn::Add(one, vectorExp(d, hn::Neg(a))));
    case Function::Tanh:
        return vectorTanh(d, a);
    case Function::Abs:
        return hn::Abs(a);
    case Function::Softplus:
        return vectorSoftplus(d, a);
    case Function::Erf:
        return vectorErf(d, a);
    case Function::Sin:
    case Function::Cos:
    case Function::Sinh:
    case Function::Cosh:
    case Function::Asinh:
    case Function::Acosh:
    case Function::Pow:
        return laneByLane(d, F, a, b);
    case Function::Min:
        return hn::IfThenElse(hn::Or(hn::Lt(a, b), hn::IsNaN(a)), a, b);
    case Function::Clamp:
        return hn::IfThenElse(hn::Lt(a, b), b, hn::IfThenElse(hn::Lt(c, a), c, a));
    case Function::IsFinite:
        return hn::IfThenElseZero(hn::IsFinite(a), one);
    case Function::Add:
        return hn::Add(a, b);
    case Function::Subtract:
        return hn::Sub(a, b);
    case Function::Multiply:
        return hn::Mul(a, b);
    case Function::Divide:
        return hn::Div(a, b);
    case Function::Max:
        return vectorMax(a, b);
    case Function::Less:
        return hn::IfThenElseZero(hn::Lt(a, b), one);
    case Function::Equal:
        return hn::IfThenElseZero(hn::Eq(a, b), one);
    case Function::Gate:
        return hn::IfThenZeroElse(hn::Le(b, zero), a);
    case Function::Select:
        return hn::IfThenElse(hn::Eq(a, zero), c, b);
    case Function::MultiplyAdd:
        return hn::MulAdd(a, b, c);
    }
    return a;
}

template <Function F, class D>
HWY_INLINE void applyAt(D d, float* out, Stream a, Stream b, Stream c, size_t i) {
    const auto value = apply<F>(d, hn::LoadU(d, a.data + (i & a.mask)), hn::LoadU(d, b.data + (i & b.mask)),
                                hn::LoadU(d, c.data + (i & c.mask)));
    hn::StoreU(value, d, out + i);
}

template <Function F>
void mapRun(float* out, const Stream& first, const Stream& second, const Stream& third, size_t count) {
    // Copies, since vector stores may alias anything and would force a reload each time.
    const Stream a = first;
    const Stream b = second;
    const Stream c = third;
    const size_t lanes = hn::Lanes(Vectors());
    size_t i = 0;
#pragma GCC unroll 2
    for (; i + lanes <= count; i += lanes) applyAt<F>(Vectors(), out, a, b, c, i);
    for (; i < count; ++i) applyAt<F>(Scalars(), out, a, b, c, i);
}

template <Function F>
float foldRun(const float* values, size_t count) {
    const Vectors d;
    const Scalars single;
    const size_t lanes = hn::Lanes(d);
    const float start = F == Function::Max ? -kInfinity : 0.F;
    auto total = hn::Set(single, start);
    size_t i = 0;
    if (count >= 2 * lanes) {
        auto even = hn::Set(d, start);
        auto odd = even;
        for (; i + 2 * lanes <= count; i += 2 * lanes) {
            even = apply<F>(d, even, hn::LoadU(d, values + i), even);
            odd = apply<F>(d, odd, hn::LoadU(d, values + i + lanes), odd);
        }
        std::array<float, kMostLanes> parts{};
        hn::StoreU(apply<F>(d, even, odd, odd), d, parts.data());
        for (size_t lane = 0; lane < lanes; ++lane)
            total = apply<F>(single, total, hn::Set(single, parts[lane]), total);
    }
    for (; i < count; ++i) total = apply<F>(single, total, hn::LoadU(single, values + i), total);
    return hn::GetLane(total);
}

void randomRun(float* out, uint64_t key, size_t count) {
    for (size_t i = 0; i < count; ++i) out[i] = uniformAt(key, static_cast<uint32_t>(i));
}

template <int... Place>
MapRoutine mapRoutineAmong(Function function, std::integer_sequence<int, Place...>) {
    return std::array<MapRoutine, kFunctionCount>{
        mapRun<static_cast<Function>(Place)>...}[static_cast<int>(function)];
}

MapRoutine chooseMap(Function function) {
    return mapRoutineAmong(function, std::make_integer_sequence<int, kFunctionCount>());
}

FoldRoutine chooseFold(Reduction reduction) {
    return reduction == Reduction::Max ? foldRun<Function::Max> : foldRun<Function::Add>;
}

RandomRoutine chooseRandom() { return randomRun; }

}  // namespace espalier::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace espalier::cpu {

HWY_EXPORT(chooseMap);
HWY_EXPORT(chooseFold);
HWY_EXPORT(chooseRandom);

MapRoutine mapRoutine(Function function) { return HWY_DYNAMIC_DISPATCH(chooseMap)(function); }
FoldRoutine foldRoutine(Reduction reduction) { return HWY_DYNAMIC_DISPATCH(chooseFold)(reduction); }
RandomRoutine randomRoutine() { return HWY_DYNAMIC_DISPATCH(chooseRandom)(); }

}  // namespace espalier::cpu
#endif
