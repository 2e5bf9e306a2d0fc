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

/// Horner's rule, from the highest power down.
template <class D, class V, class... Rest>
HWY_INLINE V polynomial(D d, V x, float highest, Rest... rest) {
    V total = hn::Set(d, highest);
    for (const float coefficient : {rest...}) total = hn::MulAdd(total, x, hn::Set(d, coefficient));
    return total;
}

/// exp(x) - 1 by its series, for |x| up to ln(2) / 2.
template <class D, class V>
HWY_INLINE V expm1NearZero(D d, V x) {
    const V tail = polynomial(d, x, 1.F / 5040, 1.F / 720, 1.F / 120, 1.F / 24, 1.F / 6, 0.5F);
    return hn::MulAdd(hn::Mul(x, x), tail, x);
}

template <class D, class V>
HWY_INLINE V vectorExp(D d, V x) {
    const hn::RebindToSigned<D> di;
    const V clamped = hn::Min(hn::Max(x, hn::Set(d, -104.F)), hn::Set(d, 89.F));
    const auto exponent = hn::NearestInt(hn::Mul(clamped, hn::Set(d, 1.44269504F)));
    const V whole = hn::ConvertTo(d, exponent);
    // ln 2 in two parts, the first with few enough bits that its product is exact.
    const V rest = hn::MulAdd(whole, hn::Set(d, 2.12194440e-4F),
                              hn::NegMulAdd(whole, hn::Set(d, 0.693359375F), clamped));
    // Scaling in two steps overflows to infinity and underflows to zero by itself.
    const auto half = hn::ShiftRight<1>(exponent);
    const auto bias = hn::Set(di, 127);
    const V first = hn::BitCast(d, hn::ShiftLeft<23>(hn::Add(half, bias)));
    const V second = hn::BitCast(d, hn::ShiftLeft<23>(hn::Add(hn::Sub(exponent, half), bias)));
    const V value = hn::Mul(hn::MulAdd(expm1NearZero(d, rest), first, first), second);
    return hn::IfThenElse(hn::IsNaN(x), x, value);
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

/// Its series near zero, and elsewhere formula 7.1.26 of Abramowitz and Stegun.
template <class D, class V>
HWY_INLINE V vectorErf(D d, V x) {
    const V one = hn::Set(d, 1.F);
    const V square = hn::Mul(x, x);
    const V series = polynomial(d, square, -1.F / 1320, 1.F / 216, -1.F / 42, 0.1F, -1.F / 3, 1.F);
    const V t = hn::Div(one, hn::MulAdd(hn::Abs(x), hn::Set(d, 0.3275911F), one));
    const V factor =
        polynomial(d, t, 1.061405429F, -1.453152027F, 1.421413741F, -0.284496736F, 0.254829592F, 0.F);
    const V far = hn::CopySign(hn::NegMulAdd(factor, vectorExp(d, hn::Neg(square)), one), x);
    return hn::IfThenElse(hn::Lt(square, hn::Set(d, 0.25F)),
                          hn::Mul(hn::Mul(x, hn::Set(d, 1.128379167F)), series), far);
}

/// NaN if either is.
template <class V>
HWY_INLINE V vectorMax(V a, V b) {
    return hn::IfThenElse(hn::Or(hn::Gt(a, b), hn::IsNaN(a)), a, b);
}

}  // namespace espalier::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
