// Vector functions that are right over the whole range of floats, which Highway's own are not.
// Included once for each instruction set, hence the guard that toggles.
#if defined(ESPALIER_SIMD_MATH_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ESPALIER_SIMD_MATH_INL_H
#undef ESPALIER_SIMD_MATH_INL_H
#else
#define ESPALIER_SIMD_MATH_INL_H
#endif

#include <limits>

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include "core/cpu/simd/simd.h"

HWY_BEFORE_NAMESPACE();
namespace espalier::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Vectors = hn::CappedTag<float, kMostLanes>;
using Scalars = hn::CappedTag<float, 1>;
constexpr int64_t kLanes = hn::MaxLanes(Vectors());

constexpr float kInfinity = std::numeric_limits<float>::infinity();
constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

/// Calls `body(tag, first)` on `count` floats: whole vectors, then fours, then single ones.
template <class Body>
HWY_INLINE void forEachVector(int64_t count, const Body& body) {
    using Fours = hn::CappedTag<float, 4>;
    constexpr int64_t kFour = hn::MaxLanes(Fours());
    int64_t first = 0;
    for (; first + kLanes <= count; first += kLanes) body(Vectors(), first);
    for (; first + kFour <= count; first += kFour) body(Fours(), first);
#pragma GCC unroll 3
    for (int64_t rest = 1; rest < kFour; ++rest, ++first) {
        if (first >= count) break;
        body(Scalars(), first);
    }
}

// Both keep a NaN, and take the bounds to be in order. On x86, the plain instructions give their second
// operand if either is one.
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_SSSE3
template <class V>
HWY_INLINE V atLeast(V x, V least) {
    return hn::Max(least, x);
}

template <class V>
HWY_INLINE V vectorClamp(V x, V least, V most) {
    return hn::Min(most, hn::Max(least, x));
}
#else
template <class V>
HWY_INLINE V atLeast(V x, V least) {
    return hn::IfThenElse(hn::Lt(x, least), least, x);
}

template <class V>
HWY_INLINE V vectorClamp(V x, V least, V most) {
    return hn::IfThenElse(hn::Lt(most, x), most, atLeast(x, least));
}
#endif

/// Horner's rule, from the highest power down.
template <class D, class V, class... Rest>
HWY_INLINE V polynomial(D d, V x, float highest, Rest... rest) {
    V total = hn::Set(d, highest);
    for (const float coefficient : {rest...}) total = hn::MulAdd(total, x, hn::Set(d, coefficient));
    return total;
}

constexpr std::array kExpm1Tail{1.F / 5040, 1.F / 720, 1.F / 120, 1.F / 24, 1.F / 6, 0.5F};
constexpr float kLeastExponent = -88;

/// exp(x) - 1 by its series, for |x| up to ln(2) / 2.
template <class D, class V>
HWY_INLINE V expm1NearZero(D d, V x) {
    const auto [c7, c6, c5, c4, c3, c2] = kExpm1Tail;
    const V tail = polynomial(d, x, c7, c6, c5, c4, c3, c2);
    return hn::MulAdd(hn::Mul(x, x), tail, x);
}

/// Takes a multiple of ln 2 out of x, and returns the rest.
template <class D, class V, class Exponent>
HWY_INLINE V reduceExp(D d, V x, Exponent& exponent) {
    // Adding this rounds to a whole number, which the last bits then hold.
    const V rounder = hn::Set(d, 0x1.8p23F), rounded = hn::MulAdd(x, hn::Set(d, 1.44269504F), rounder);
    const hn::RebindToSigned<D> integers;
    exponent = hn::Sub(hn::BitCast(integers, rounded), hn::BitCast(integers, rounder));
    const V whole = hn::Sub(rounded, rounder);
    // ln 2 in two parts, the first with few enough bits that its product is exact.
    return hn::MulAdd(whole, hn::Set(d, 2.12194440e-4F), hn::NegMulAdd(whole, hn::Set(d, 0.693359375F), x));
}

/// Splits x into a power of two, and exp() - 1 of the rest, which it returns.
template <class D, class V, class Exponent>
HWY_INLINE V splitExp(D d, V x, Exponent& exponent) {
    return expm1NearZero(d, reduceExp(d, x, exponent));
}

/// It is 0 for -127.
template <class D, class Exponent>
HWY_INLINE auto powerOfTwo(D d, Exponent exponent) {
    return hn::BitCast(d, hn::ShiftLeft<23>(hn::Add(exponent, hn::Set(hn::RebindToSigned<D>(), 127))));
}

template <class D, class V>
HWY_INLINE V vectorExp(D d, V x) {
    auto exponent = hn::Zero(hn::RebindToSigned<D>());
    const V rest = splitExp(d, hn::Min(hn::Max(x, hn::Set(d, -104.F)), hn::Set(d, 89.F)), exponent);
    // Scaling in two steps overflows to infinity and underflows to zero by itself.
    const auto half = hn::ShiftRight<1>(exponent);
    const V first = powerOfTwo(d, half);
    const V value = hn::Mul(hn::MulAdd(rest, first, first), powerOfTwo(d, hn::Sub(exponent, half)));
    return hn::IfThenElse(hn::IsNaN(x), x, value);
}

/// Quicker, for x up to 0. A NaN stays one.
template <class D, class V>
HWY_INLINE V vectorExpOfNegative(D d, V x) {
    auto exponent = hn::Zero(hn::RebindToSigned<D>());
    const V least = hn::Set(d, kLeastExponent);
    const V rest = splitExp(d, atLeast(x, least), exponent);
    const V power = powerOfTwo(d, exponent);
    return hn::MulAdd(rest, power, power);
}

template <class D, class V>
HWY_INLINE V vectorExpm1(D d, V x) {
    const auto small = hn::Lt(hn::Abs(x), hn::Set(d, 0.34F));
    return hn::IfThenElse(small, expm1NearZero(d, x), hn::Sub(vectorExp(d, x), hn::Set(d, 1.F)));
}

template <class D, class V>
HWY_INLINE V vectorLog(D d, V x) {
    V value = hn::IfThenElse(hn::Gt(x, hn::Zero(d)), hn::Log(d, x), hn::Set(d, kNan));
    value = hn::IfThenElse(hn::Eq(x, hn::Zero(d)), hn::Set(d, -kInfinity), value);
    return hn::IfThenElse(hn::Eq(x, hn::Set(d, kInfinity)), x, value);
}

template <class D, class V>
HWY_INLINE V vectorTanh(D d, V x) {
    const V size = hn::Min(hn::Abs(x), hn::Set(d, 10.F));
    const V grown = vectorExpm1(d, hn::Add(size, size));
    const V value = hn::CopySignToAbs(hn::Div(grown, hn::Add(grown, hn::Set(d, 2.F))), x);
    return hn::IfThenElse(hn::IsNaN(x), x, value);
}

template <class D, class V>
HWY_INLINE V vectorSoftplus(D d, V x) {
    const V tail = hn::Log1p(d, vectorExp(d, hn::Neg(hn::Abs(x))));
    return hn::IfThenElse(hn::IsNaN(x), x, hn::Add(hn::ZeroIfNegative(x), tail));
}

/// erfc(x) / exp(-x²) for x from 0, by formula 7.1.26 of Abramowitz and Stegun.
template <class D, class V>
HWY_INLINE V erfcFactor(D d, V x) {
    const V one = hn::Set(d, 1.F);
    const V t = hn::Div(one, hn::MulAdd(x, hn::Set(d, 0.3275911F), one));
    return hn::Mul(t,
                   polynomial(d, t, 1.061405429F, -1.453152027F, 1.421413741F, -0.284496736F, 0.254829592F));
}

/// Near zero that formula has too few digits, and the series takes over.
template <class D, class V>
HWY_INLINE V vectorErf(D d, V x) {
    const V square = hn::Mul(x, x);
    const V series = polynomial(d, square, -1.F / 1320, 1.F / 216, -1.F / 42, 0.1F, -1.F / 3, 1.F);
    const V far = hn::CopySign(
        hn::NegMulAdd(erfcFactor(d, hn::Abs(x)), vectorExpOfNegative(d, hn::Neg(square)), hn::Set(d, 1.F)),
        x);
    return hn::IfThenElse(hn::Lt(square, hn::Set(d, 0.25F)),
                          hn::Mul(hn::Mul(x, hn::Set(d, 1.128379167F)), series), far);
}

/// `small` is exp(-|x|).
template <class D, class V>
HWY_INLINE V sigmoidFrom(D d, V x, V small) {
    const V one = hn::Set(d, 1.F);
    return hn::Div(hn::IfThenElse(hn::Lt(x, hn::Zero(d)), small, one), hn::Add(one, small));
}

template <class D, class V>
HWY_INLINE V vectorSigmoid(D d, V x) {
    return sigmoidFrom(d, x, vectorExpOfNegative(d, hn::Or(x, hn::SignBit(d))));
}

/// The result that lies at this offset and in this column, after the epilogue.
template <class D, class V>
HWY_INLINE V finished(D d, V x, const Epilogue& epilogue, int64_t offset, int64_t column) {
    if (epilogue.bias != nullptr) x = hn::Add(x, hn::LoadU(d, epilogue.bias + column));
    if (epilogue.addend != nullptr) x = hn::Add(x, hn::LoadU(d, epilogue.addend + offset));
    return epilogue.clamps ? vectorClamp(x, hn::Set(d, epilogue.least), hn::Set(d, epilogue.most)) : x;
}

/// NaN if either is.
template <class V>
HWY_INLINE V vectorMax(V a, V b) {
    return hn::IfThenElse(hn::Or(hn::Gt(a, b), hn::IsNaN(a)), a, b);
}

}  // namespace espalier::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
