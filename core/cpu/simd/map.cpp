// Element-wise functions and random numbers over runs of floats.
#include <utility>

#include "core/base/random.h"
#include "core/cpu/simd/simd.h"
#include "core/graph/functions.h"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/cpu/simd/map.cpp"
#include <hwy/foreach_target.h>
#include "core/cpu/simd/math-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace espalier::cpu::HWY_NAMESPACE {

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

/// `quick` where it is `sound`, and the C library's value in other lanes.
template <class D, class M, class V>
HWY_INLINE V where(D d, M sound, V quick, Function function, V a, V b) {
    return hn::AllTrue(d, sound) ? quick : hn::IfThenElse(sound, quick, laneByLane(d, function, a, b));
}

/// Highway's sine and cosine are right up to this.
constexpr float kLargestAngle = 39'000;

/// Through doubles, since the exponent multiplies the logarithm's error. `D` has no more lanes than they do.
template <class D, class V>
HWY_INLINE V vectorPow(D d, V base, V exponent) {
    const hn::Rebind<double, D> wide;
    const V zero = hn::Zero(d), size = hn::Abs(base);
    const auto isZero = hn::Eq(base, zero), isWhole = hn::Eq(hn::Floor(exponent), exponent);
    const auto logarithm =
        hn::Mul(hn::Log(wide, hn::PromoteTo(wide, hn::IfThenElse(isZero, hn::Set(d, 1.F), size))),
                hn::PromoteTo(wide, exponent));
    // Beyond these, a float is zero or infinite.
    const auto bounded = hn::Min(hn::Max(logarithm, hn::Set(wide, -110.0)), hn::Set(wide, 90.0));
    const V power = hn::IfThenZeroElse(isZero, hn::DemoteTo(d, hn::Exp(wide, bounded)));
    const V half = hn::Mul(exponent, hn::Set(d, 0.5F));
    const auto isOdd = hn::AndNot(hn::Eq(hn::Floor(half), half), isWhole);
    const auto isUsual = hn::Or(hn::Or(hn::Gt(base, zero), hn::And(hn::Lt(base, zero), isWhole)),
                                hn::And(isZero, hn::Gt(exponent, zero)));
    // Some instruction sets narrow a large double to the largest float, and not to infinity.
    const auto fits = hn::Lt(power, hn::Set(d, std::numeric_limits<float>::max()));
    return where(d, hn::And(hn::And(isUsual, fits), hn::And(hn::IsFinite(base), hn::IsFinite(exponent))),
                 hn::IfThenElse(isOdd, hn::CopySign(power, base), power), Function::Pow, base, exponent);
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
        return vectorSigmoid(d, a);
    case Function::Tanh:
        return vectorTanh(d, a);
    case Function::Abs:
        return hn::Abs(a);
    case Function::Softplus:
        return vectorSoftplus(d, a);
    case Function::Erf:
        return vectorErf(d, a);
    case Function::Sin:
    case Function::Cos: {
        const auto isNear = hn::Lt(hn::Abs(a), hn::Set(d, kLargestAngle));
        const V angle = hn::IfThenElseZero(isNear, a);
        return where(d, isNear, F == Function::Sin ? hn::Sin(d, angle) : hn::Cos(d, angle), F, a, b);
    }
    case Function::Asinh:
        return hn::IfThenElse(hn::IsFinite(a), hn::Asinh(d, a), a);
    case Function::Pow:
        if constexpr (F == Function::Pow) return vectorPow(d, a, b);
        break;
    case Function::Sinh:
    case Function::Cosh:
    case Function::Acosh:
        return laneByLane(d, F, a, b);
    case Function::Min:
        return hn::IfThenElse(hn::Or(hn::Lt(a, b), hn::IsNaN(a)), a, b);
    case Function::Clamp:
        return hn::IfThenElse(hn::Lt(a, b), b, hn::IfThenElse(hn::Lt(c, a), c, a));
    case Function::Floor:
        return hn::Floor(a);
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

/// A sigmoid is one long chain of dependent steps. Taking each step for several vectors in turn keeps the
/// processor's units busy, and gives the same bits. Returns the first element that is left.
HWY_INLINE size_t sigmoidsInTurn(float* out, Stream x, size_t count) {
    constexpr size_t kWays = 6;
    const Vectors d;
    size_t i = 0;
    for (; i + kWays * kLanes <= count; i += kWays * kLanes) {
        const auto given = [&](size_t way) { return hn::LoadU(d, x.data + ((i + way * kLanes) & x.mask)); };
        std::array<hn::Vec<Vectors>, kWays> rests, held;
        std::array<hn::Vec<hn::RebindToSigned<Vectors>>, kWays> exponents;
        const auto inTurn = [](const auto& step) {
            [&]<size_t... Way>(std::index_sequence<Way...>) {
                (step(Way), ...);
            }(std::make_index_sequence<kWays>());
        };
        inTurn([&](size_t way) {
            rests[way] = reduceExp(d, atLeast(hn::Or(given(way), hn::SignBit(d)), hn::Set(d, kLeastExponent)),
                                   exponents[way]);
        });
        inTurn([&](size_t way) { held[way] = hn::Set(d, kExpm1Tail.front()); });
#pragma GCC unroll 8
        for (size_t power = 1; power < kExpm1Tail.size(); ++power)
            inTurn([&](size_t way) {
                held[way] = hn::MulAdd(held[way], rests[way], hn::Set(d, kExpm1Tail[power]));
            });
        inTurn([&](size_t way) {
            held[way] = hn::MulAdd(hn::Mul(rests[way], rests[way]), held[way], rests[way]);
        });
        inTurn([&](size_t way) {
            held[way] = hn::MulAdd(held[way], powerOfTwo(d, exponents[way]), powerOfTwo(d, exponents[way]));
        });
        inTurn([&](size_t way) {
            hn::StoreU(sigmoidFrom(d, given(way), held[way]), d, out + i + way * kLanes);
        });
    }
    return i;
}

template <Function F>
void mapRun(float* out, const Stream& first, const Stream& second, const Stream& third, size_t count) {
    // Copies, since vector stores may alias anything and would force a reload each time.
    const Stream a = first;
    const Stream b = second;
    const Stream c = third;
    using Tag = std::conditional_t<F == Function::Pow,
                                   hn::Rebind<float, hn::CappedTag<double, kMostLanes / 2>>, Vectors>;
    const size_t lanes = hn::Lanes(Tag());
    size_t i = F == Function::Sigmoid ? sigmoidsInTurn(out, a, count) : 0;

#pragma GCC unroll 2
    for (; i + lanes <= count; i += lanes) applyAt<F>(Tag(), out, a, b, c, i);
    for (; i < count; ++i) applyAt<F>(Scalars(), out, a, b, c, i);
}

using Held = std::array<hn::Vec<Vectors>, kChainFloats / kMostLanes>;

/// Hides how an address was made, or GCC works out those of all cases ahead of the jump, and spills them.
template <size_t Case, class T>
HWY_INLINE T* opaque(T* address) {
    asm("" : "+r"(address) : "i"(Case));
    return address;
}

/// A link's function and held operand as one number, so that one jump picks its code.
constexpr size_t kForms = size_t{kFunctionCount} * (Link::kNoneHeld + 1);

template <size_t Form>
HWY_INLINE void applyLink(Held& held, const Link& link, const Stream* streams, size_t i) {
    constexpr auto kFunction = static_cast<Function>(Form / (Link::kNoneHeld + 1));
    constexpr int kHeld = Form % (Link::kNoneHeld + 1);
    if constexpr (isChained(kFunction)) {
        const auto start = [&](int operand) {
            const Stream& stream = streams[link.operands[operand]];
            return opaque<Form>(stream.data + (i & stream.mask));
        };
        const Vectors d;
        const std::array from{start(0), start(1), start(2)};
#pragma GCC unroll 8
        for (size_t part = 0; part < std::tuple_size_v<Held>; ++part) {
            held[part] = apply<kFunction>(d, kHeld == 0 ? held[part] : hn::LoadU(d, from[0] + part * kLanes),
                                          kHeld == 1 ? held[part] : hn::LoadU(d, from[1] + part * kLanes),
                                          kHeld == 2 ? held[part] : hn::LoadU(d, from[2] + part * kLanes));
        }
    }
}

template <size_t... Form>
HWY_INLINE void applyAny(Held& held, const Link& link, const Stream* streams, size_t i,
                         std::index_sequence<Form...>) {
    const size_t form = static_cast<size_t>(link.function) * (Link::kNoneHeld + 1) + link.held;
    (void)((form == Form && (applyLink<Form>(held, link, streams, i), true)) || ...);
}

size_t chainRun(std::span<const Link> links, const Stream* streams, size_t count) {
    constexpr size_t kParts = std::tuple_size_v<Held>;
    Held held;
#pragma GCC unroll 8
    for (size_t part = 0; part < kParts; ++part) held[part] = hn::Zero(Vectors());
    size_t i = 0;
    for (; i + kParts * kLanes <= count; i += kParts * kLanes) {
        for (const Link& link : links) {
            applyAny(held, link, streams, i, std::make_index_sequence<kForms>());
            if (!link.stored) continue;
            float* const out = opaque<kForms>(streams[link.value].written() + i);
#pragma GCC unroll 8
            for (size_t part = 0; part < kParts; ++part)
                hn::StoreU(held[part], Vectors(), out + part * kLanes);
        }
    }
    return i;
}

/// Returns the first element that is left, for want of a whole vector.
template <class Tag>
int64_t adamVectors(Tag d, const AdamStep& step, int64_t i, int64_t end) {
    const auto all = [&](double value) { return hn::Set(d, static_cast<float>(value)); };
    const auto meanKept = all(step.betas[0]), meanTaken = all(1 - step.betas[0]);
    const auto squareKept = all(step.betas[1]), squareTaken = all(1 - step.betas[1]);
    const auto stepSize = all(step.stepSize), epsilon = all(step.epsilon), shrink = all(step.shrink);
    // Copies, which the stores below cannot be taken to change.
    const float* const gradients = step.gradient;
    const std::array from = step.before;
    const std::array to = step.after;
    for (const auto lanes = static_cast<int64_t>(hn::Lanes(d)); i + lanes <= end; i += lanes) {
        const auto gradient = hn::LoadU(d, gradients + i);
        const auto mean = hn::MulAdd(hn::LoadU(d, from[1] + i), meanKept, hn::Mul(gradient, meanTaken));
        const auto square = hn::MulAdd(hn::LoadU(d, from[2] + i), squareKept,
                                       hn::Mul(hn::Mul(gradient, gradient), squareTaken));
        const auto change = hn::Mul(hn::Div(mean, hn::Add(hn::Sqrt(square), epsilon)), stepSize);
        hn::StoreU(hn::MulAdd(hn::LoadU(d, from[0] + i), shrink, change), d, to[0] + i);
        hn::StoreU(mean, d, to[1] + i);
        hn::StoreU(square, d, to[2] + i);
    }
    return i;
}

void adamRun(const AdamStep& step, int64_t begin, int64_t end) {
    adamVectors(hn::CappedTag<float, 1>(), step, adamVectors(Vectors(), step, begin, end), end);
}

void randomRun(float* out, uint64_t key, size_t count) {
    for (size_t i = 0; i < count; ++i) out[i] = uniformAt(key, static_cast<uint32_t>(i));
}

template <int... Index>
MapRoutine mapRoutineAmong(Function function, std::integer_sequence<int, Index...>) {
    return std::array<MapRoutine, kFunctionCount>{
        mapRun<static_cast<Function>(Index)>...}[static_cast<int>(function)];
}

MapRoutine chooseMap(Function function) {
    return mapRoutineAmong(function, std::make_integer_sequence<int, kFunctionCount>());
}

ChainRoutine chooseChain() { return chainRun; }
AdamRoutine chooseAdam() { return adamRun; }
RandomRoutine chooseRandom() { return randomRun; }

}  // namespace espalier::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace espalier::cpu {

HWY_EXPORT(chooseMap);
HWY_EXPORT(chooseChain);
HWY_EXPORT(chooseAdam);
HWY_EXPORT(chooseRandom);

MapRoutine mapRoutine(Function function) { return HWY_DYNAMIC_DISPATCH(chooseMap)(function); }
ChainRoutine chainRoutine() { return HWY_DYNAMIC_DISPATCH(chooseChain)(); }
AdamRoutine adamRoutine() { return HWY_DYNAMIC_DISPATCH(chooseAdam)(); }
RandomRoutine randomRoutine() { return HWY_DYNAMIC_DISPATCH(chooseRandom)(); }

}  // namespace espalier::cpu
#endif
