#include "core/graph/functions.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/graph/ops.h"

namespace espalier {
namespace {

using enum Function;
using S = const FunctionSite&;

double softplus(double a, double, double) { return std::max(a, 0.0) + std::log1p(std::exp(-std::abs(a))); }

/// A tie shares the gradient.
Tensor extremeGradient(S s) { return s.g * (equal(s.operand == 0 ? s.a : s.b, s.y) - equal(s.a, s.b) * 0.5); }

/// Zero where the formulas would multiply zero by infinity.
Tensor powGradient(S s) {
    const Tensor zero = scalar(s.g, 0);
    if (s.operand == 0) return select(s.b, s.g * s.b * map(Pow, {s.a, s.b - 1}), zero);
    return select(s.a, s.g * s.y * log(s.a), zero);
}

Tensor clampGradient(S s) {
    const Tensor zero = scalar(s.g, 0);
    if (s.operand == 0) return select(equal(s.y, s.a), s.g, zero);
    const Tensor below = less(s.a, s.b);
    return s.operand == 1 ? select(below, s.g, zero) : select(below, zero, s.g * less(s.c, s.a));
}

Tensor selectGradient(S s) {
    if (s.operand == 0) return {};
    const Tensor zero = scalar(s.g, 0);
    return s.operand == 1 ? select(s.a, s.g, zero) : select(s.a, zero, s.g);
}

// clang-format off
constexpr std::array<FunctionDefinition, kFunctionCount> kFunctions{{
    {Copy, "copy", 1, 0, "{0}", [](double a, double, double) { return a; }, [](S s) { return s.g; }},
    {Detach, "detach", 1, 0, "{0}", [](double a, double, double) { return a; }, nullptr},
    {Negate, "negate", 1, 1, "-{0}", [](double a, double, double) { return -a; }, [](S s) { return -s.g; }},
    {Exp, "exp", 1, 10, "expf({0})", [](double a, double, double) { return std::exp(a); },
        [](S s) { return s.g * s.y; }},
    {Expm1, "expm1", 1, 10, "expm1f({0})", [](double a, double, double) { return std::expm1(a); },
        [](S s) { return s.g * (s.y + 1); }},
    {Log, "log", 1, 10, "logf({0})", [](double a, double, double) { return std::log(a); },
        [](S s) { return s.g / s.a; }},
    {Sqrt, "sqrt", 1, 5, "sqrtf({0})", [](double a, double, double) { return std::sqrt(a); },
        [](S s) { return s.g / (s.y * 2); }},
    {Relu, "relu", 1, 1, "{0} <= 0 ? 0 : {0}", [](double a, double, double) { return a <= 0 ? 0 : a; },
        [](S s) { return map(Gate, {s.g, s.y}); }},
    {Sigmoid, "sigmoid", 1, 12, "1 / (1 + expf(-{0}))",
        [](double a, double, double) { return 1 / (1 + std::exp(-a)); },
        [](S s) { return s.g * (s.y * (1 - s.y)); }},
    {Tanh, "tanh", 1, 14, "tanhf({0})", [](double a, double, double) { return std::tanh(a); },
        [](S s) { return s.g * (1 - s.y * s.y); }},
    {Abs, "abs", 1, 1, "fabsf({0})", [](double a, double, double) { return std::abs(a); },
        [](S s) { return map(Gate, {s.g, s.a}) - map(Gate, {s.g, -s.a}); }},
    {Softplus, "softplus", 1, 24, "fmaxf({0}, 0) + log1pf(expf(-fabsf({0})))", softplus,
        [](S s) { return s.g * map(Sigmoid, {s.a}); }},
    {Erf, "erf", 1, 24, "erff({0})", [](double a, double, double) { return std::erf(a); },
        [](S s) { return s.g * (exp(-(s.a * s.a)) * (2 * std::numbers::inv_sqrtpi)); }},
    {Sin, "sin", 1, 20, "sinf({0})", [](double a, double, double) { return std::sin(a); },
        [](S s) { return s.g * map(Cos, {s.a}); }},
    {Cos, "cos", 1, 20, "cosf({0})", [](double a, double, double) { return std::cos(a); },
        [](S s) { return -s.g * map(Sin, {s.a}); }},
    {Sinh, "sinh", 1, 200, "sinhf({0})", [](double a, double, double) { return std::sinh(a); },
        [](S s) { return s.g * map(Cosh, {s.a}); }},
    {Cosh, "cosh", 1, 200, "coshf({0})", [](double a, double, double) { return std::cosh(a); },
        [](S s) { return s.g * map(Sinh, {s.a}); }},
    {Asinh, "asinh", 1, 30, "asinhf({0})", [](double a, double, double) { return std::asinh(a); },
        [](S s) { return s.g / sqrt(s.a * s.a + 1); }},
    {Acosh, "acosh", 1, 200, "acoshf({0})", [](double a, double, double) { return std::acosh(a); },
        [](S s) { return s.g / sqrt((s.a - 1) * (s.a + 1)); }},
    {Floor, "floor", 1, 1, "floorf({0})", [](double a, double, double) { return std::floor(a); }, nullptr},
    {IsFinite, "is_finite", 1, 1, "fabsf({0}) <= 0x1.fffffep127f",
        [](double a, double, double) { return std::isfinite(a) ? 1.0 : 0.0; }, nullptr},
    {Add, "add", 2, 1, "{0} + {1}", [](double a, double b, double) { return a + b; },
        [](S s) { return s.g; }},
    {Subtract, "subtract", 2, 1, "{0} - {1}", [](double a, double b, double) { return a - b; },
        [](S s) { return s.operand == 0 ? s.g : -s.g; }},
    {Multiply, "multiply", 2, 1, "{0} * {1}", [](double a, double b, double) { return a * b; },
        [](S s) { return s.g * (s.operand == 0 ? s.b : s.a); }},
    {Divide, "divide", 2, 4, "{0} / {1}", [](double a, double b, double) { return a / b; },
        [](S s) { return s.operand == 0 ? s.g / s.b : -(s.g / s.b * s.y); }},
    {Pow, "pow", 2, 60, "powf({0}, {1})", [](double a, double b, double) { return std::pow(a, b); },
        powGradient},
    {Min, "min", 2, 1, "{0} < {1} || {0} != {0} ? {0} : {1}",
        [](double a, double b, double) { return a < b || std::isnan(a) ? a : b; }, extremeGradient},
    {Max, "max", 2, 1, "{0} > {1} || {0} != {0} ? {0} : {1}",
        [](double a, double b, double) { return a > b || std::isnan(a) ? a : b; }, extremeGradient},
    {Less, "less", 2, 1, "{0} < {1}", [](double a, double b, double) { return a < b ? 1.0 : 0.0; }, nullptr},
    {Equal, "equal", 2, 1, "{0} == {1}", [](double a, double b, double) { return a == b ? 1.0 : 0.0; },
        nullptr},
    {Gate, "gate", 2, 1, "{1} <= 0 ? 0 : {0}", [](double a, double b, double) { return b <= 0 ? 0 : a; },
        [](S s) { return s.operand == 0 ? map(Gate, {s.g, s.b}) : Tensor{}; }},
    {Clamp, "clamp", 3, 1, "{0} < {1} ? {1} : {2} < {0} ? {2} : {0}",
        [](double a, double b, double c) { return a < b ? b : c < a ? c : a; }, clampGradient},
    {Select, "select", 3, 1, "{0} != 0 ? {1} : {2}",
        [](double a, double b, double c) { return a != 0 ? b : c; }, selectGradient},
    {MultiplyAdd, "multiply_add", 3, 1, "fmaf({0}, {1}, {2})",
        [](double a, double b, double c) { return a * b + c; },
        [](S s) { return s.operand == 2 ? s.g : s.g * (s.operand == 0 ? s.b : s.a); }},
}};
// clang-format on

static_assert(std::ranges::is_sorted(kFunctions, {}, &FunctionDefinition::function),
              "one row for each function, in the order of the enum");

}  // namespace

const FunctionDefinition& definitionOf(Function function) {
    return kFunctions[static_cast<size_t>(function)];
}

}  // namespace espalier
