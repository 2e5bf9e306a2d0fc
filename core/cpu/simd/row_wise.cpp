// Composites that make a few passes over one row while it is in the first cache.
#include <cmath>

#include "core/cpu/simd/composites.h"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/cpu/simd/row_wise.cpp"
#include <hwy/foreach_target.h>
#include "core/cpu/simd/math-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace espalier::cpu::HWY_NAMESPACE {

/// Calls `body(tag, first)` on whole vectors, and then on single floats.
template <class Body>
HWY_INLINE void alongRow(int64_t count, const Body& body) {
    int64_t first = 0;
    for (; first + kLanes <= count; first += kLanes) body(Vectors(), first);
    for (; first < count; ++first) body(Scalars(), first);
}

/// Of what `term(tag, first)` gives. Several sums at once hide the time of an addition.
template <class Term>
HWY_INLINE float sumAlong(int64_t count, const Term& term) {
    const Vectors d;
    auto even = hn::Zero(d), odd = even;
    int64_t first = 0;
    for (; first + 2 * kLanes <= count; first += 2 * kLanes) {
        even = hn::Add(even, term(d, first));
        odd = hn::Add(odd, term(d, first + kLanes));
    }
    if (first + kLanes <= count) {
        even = hn::Add(even, term(d, first));
        first += kLanes;
    }
    float total = hn::GetLane(hn::SumOfLanes(d, hn::Add(even, odd)));
    for (; first < count; ++first) total += hn::GetLane(term(Scalars(), first));
    return total;
}

float sumOfSquares(const float* x, int64_t count) {
    return sumAlong(
        count, [&](auto d, int64_t i) HWY_ATTR { return hn::Mul(hn::LoadU(d, x + i), hn::LoadU(d, x + i)); });
}

/// Takes a row to a mean of 0 and a deviation of 1.
struct Standardiser {
    HWY_INLINE Standardiser(const float* row, int64_t count, float epsilon) : x(row) {
        mean = sumAlong(count, [&](auto d, int64_t i) HWY_ATTR { return hn::LoadU(d, x + i); }) /
               static_cast<float>(count);
        const float squares = sumAlong(count, [&](auto d, int64_t i) HWY_ATTR {
            const auto centred = hn::Sub(hn::LoadU(d, x + i), hn::Set(d, mean));
            return hn::Mul(centred, centred);
        });
        factor = 1 / std::sqrt(squares / static_cast<float>(count) + epsilon);
    }

    template <class D>
    HWY_INLINE auto at(D d, int64_t i) const {
        return hn::Mul(hn::Sub(hn::LoadU(d, x + i), hn::Set(d, mean)), hn::Set(d, factor));
    }

    const float* x;
    float mean, factor;
};

void layerNorm(const NormRows& given, const float* shift, float* y) {
    const NormRows rows = given;
    for (int64_t row = 0; row < rows.rows; ++row, y += rows.columns) {
        const Standardiser standard(rows.x + row * rows.columns, rows.columns, rows.epsilon);
        alongRow(rows.columns, [&](auto d, int64_t i) HWY_ATTR {
            hn::StoreU(hn::MulAdd(standard.at(d, i), hn::LoadU(d, rows.scale + i), hn::LoadU(d, shift + i)),
                       d, y + i);
        });
    }
}

void layerNormGradient(const NormRows& given, const float* gradient, float* ofX, float* ofScale,
                       float* ofShift) {
    const NormRows rows = given;
    const auto count = static_cast<float>(rows.columns);
    for (int64_t row = 0; row < rows.rows; ++row, gradient += rows.columns, ofX += rows.columns) {
        const Standardiser standard(rows.x + row * rows.columns, rows.columns, rows.epsilon);
        const auto scaled = [&](auto d, int64_t i) HWY_ATTR {
            return hn::Mul(hn::LoadU(d, gradient + i), hn::LoadU(d, rows.scale + i));
        };
        const float mean = sumAlong(rows.columns, scaled) / count;
        const float slope =
            sumAlong(rows.columns,
                     [&](auto d, int64_t i) HWY_ATTR { return hn::Mul(scaled(d, i), standard.at(d, i)); }) /
            count;
        alongRow(rows.columns, [&](auto d, int64_t i) HWY_ATTR {
            const auto x = standard.at(d, i), g = hn::LoadU(d, gradient + i);
            const auto rest = hn::Sub(scaled(d, i), hn::MulAdd(x, hn::Set(d, slope), hn::Set(d, mean)));
            hn::StoreU(hn::Mul(rest, hn::Set(d, standard.factor)), d, ofX + i);
            hn::StoreU(hn::MulAdd(g, x, hn::LoadU(d, ofScale + i)), d, ofScale + i);
            hn::StoreU(hn::Add(g, hn::LoadU(d, ofShift + i)), d, ofShift + i);
        });
    }
}

/// A NaN may be passed over, as it spoils the sum that follows.
HWY_INLINE float largestIn(const float* row, int64_t count) {
    const Vectors d;
    auto most = hn::Set(d, -kInfinity);
    int64_t i = 0;
    for (; i + kLanes <= count; i += kLanes) most = hn::Max(most, hn::LoadU(d, row + i));
    float largest = hn::GetLane(hn::MaxOfLanes(d, most));
    for (; i < count; ++i) largest = std::max(largest, row[i]);
    return largest;
}

void softmax(const ScoreRows& given) {
    const ScoreRows rows = given;
    for (int64_t row = 0; row < rows.rows; ++row) {
        float* const scores = rows.scores + row * rows.keys;
        const int64_t seen = std::min(rows.keys, rows.seen + row);
        if (rows.mask != nullptr) {
            alongRow(seen, [&](auto d, int64_t i) HWY_ATTR {
                const auto isHidden = hn::Eq(hn::LoadU(d, rows.mask + i), hn::Zero(d));
                hn::StoreU(hn::IfThenElse(isHidden, hn::Set(d, -kInfinity), hn::LoadU(d, scores + i)), d,
                           scores + i);
            });
        }
        const float largest = largestIn(scores, seen);
        const float share = 1 / sumAlong(seen, [&](auto d, int64_t i) HWY_ATTR {
                                const auto odds = vectorExpOfNegative(
                                    d, hn::Mul(hn::Sub(hn::LoadU(d, scores + i), hn::Set(d, largest)),
                                               hn::Set(d, rows.scale)));
                                hn::StoreU(odds, d, scores + i);
                                return odds;
                            });
        alongRow(seen, [&](auto d, int64_t i) HWY_ATTR {
            hn::StoreU(hn::Mul(hn::LoadU(d, scores + i), hn::Set(d, share)), d, scores + i);
        });
        std::fill(scores + seen, scores + rows.keys, 0.F);
    }
}

void softmaxGradient(const ScoreRows& given, float* gradient) {
    const ScoreRows rows = given;
    for (int64_t row = 0; row < rows.rows; ++row, gradient += rows.keys) {
        const float* const shares = rows.scores + row * rows.keys;
        const float mean = sumAlong(rows.keys, [&](auto d, int64_t i) HWY_ATTR {
            return hn::Mul(hn::LoadU(d, shares + i), hn::LoadU(d, gradient + i));
        });
        // What rounding left of the mean. Taking it out too keeps a row's sum near 0, where it belongs.
        const float rest = sumAlong(rows.keys, [&](auto d, int64_t i) HWY_ATTR {
            return hn::Mul(hn::LoadU(d, shares + i), hn::Sub(hn::LoadU(d, gradient + i), hn::Set(d, mean)));
        });
        alongRow(rows.keys, [&](auto d, int64_t i) HWY_ATTR {
            const auto lead =
                hn::Sub(hn::Sub(hn::LoadU(d, gradient + i), hn::Set(d, mean)), hn::Set(d, rest));
            hn::StoreU(hn::Mul(lead, hn::Mul(hn::LoadU(d, shares + i), hn::Set(d, rows.scale))), d,
                       gradient + i);
        });
    }
}

/// The chance that a normal number lies below x, and exp(-x² / 2), which its slope needs too.
template <class D, class V>
HWY_INLINE V normalBelow(D d, V x, V& bell) {
    bell = vectorExpOfNegative(d, hn::Mul(hn::Mul(x, x), hn::Set(d, -0.5F)));
    const V tail =
        hn::Mul(erfcFactor(d, hn::Mul(hn::Abs(x), hn::Set(d, 0.70710678F))), hn::Mul(bell, hn::Set(d, 0.5F)));
    return hn::IfThenElse(hn::Lt(x, hn::Zero(d)), tail, hn::Sub(hn::Set(d, 1.F), tail));
}

void gelu(const float* x, float* y, int64_t count) {
    alongRow(count, [&](auto d, int64_t i) HWY_ATTR {
        auto value = hn::LoadU(d, x + i), bell = value;
        hn::StoreU(hn::Mul(value, normalBelow(d, value, bell)), d, y + i);
    });
}

void geluGradient(const float* x, const float* gradient, float* ofX, int64_t count) {
    alongRow(count, [&](auto d, int64_t i) HWY_ATTR {
        auto value = hn::LoadU(d, x + i), bell = value;
        const auto below = normalBelow(d, value, bell);
        const auto slope = hn::MulAdd(hn::Mul(value, hn::Set(d, 0.39894228F)), bell, below);
        hn::StoreU(hn::Mul(slope, hn::LoadU(d, gradient + i)), d, ofX + i);
    });
}

void rowAdamax(const RowStep& given, const float* gradient, float* row, float& square) {
    const RowStep step = given;
    if (!(sumOfSquares(gradient, step.units) > 0)) return;
    const auto slope = [&](auto d, int64_t i) HWY_ATTR {
        const auto weight = hn::LoadU(d, row + i);
        const auto pull =
            hn::IfThenZeroElse(hn::Eq(weight, hn::Zero(d)), hn::CopySign(hn::Set(d, step.l1), weight));
        return hn::MulAdd(weight, hn::Set(d, step.l2), hn::Add(hn::LoadU(d, gradient + i), pull));
    };
    const float squares =
        sumAlong(step.units, [&](auto d, int64_t i) HWY_ATTR { return hn::Mul(slope(d, i), slope(d, i)); });
    square = std::max(squares / static_cast<float>(step.units), square * step.kept);
    const float factor = step.stepSize / (std::sqrt(square) + step.epsilon);
    alongRow(step.units, [&](auto d, int64_t i) HWY_ATTR {
        hn::StoreU(hn::MulAdd(slope(d, i), hn::Set(d, factor), hn::LoadU(d, row + i)), d, row + i);
    });
}

RowWiseRoutines chooseRowWise() {
    return {layerNorm, layerNormGradient, softmax,      softmaxGradient,
            gelu,      geluGradient,      sumOfSquares, rowAdamax};
}

}  // namespace espalier::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace espalier::cpu {

HWY_EXPORT(chooseRowWise);

RowWiseRoutines rowWiseRoutines() { return HWY_DYNAMIC_DISPATCH(chooseRowWise)(); }

}  // namespace espalier::cpu
#endif
