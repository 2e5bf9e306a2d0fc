#include "core/graph/functions.h"

#include <algorithm>
#include <cmath>

#include "core/graph/ops.h"

namespace espalier {
namespace {

using enum Function;
using S = const FunctionSite&;

/// A tie shares the gradient.
Tensor maxGradient(S s) {
    const Tensor wins = s.operand == 0 ? less(s.b, s.a) : less(s.a, s.b);
    return s.g * (wins + equal(s.a, s.b) * 0.5);
}

Tensor selectGradient(S s) {
    if (s.operand == 0) return {};
    const Tensor zero = like(s.g, 0);
    return s.operand == 1 ? select(s.a, s.g, zero) : select(s.a, zero, s.g);
}

// clang-format off
constexpr std::array<FunctionDefinition, kFunctionCount> kFunctions{{
    {Copy, "copy", 1, 0, [](double a, double, double) { return a; }, [](S s) { return s.g; }},
    {Detach, "detach", 1, 0, [](double a, double, double) { return a; }, nullptr},
    {Negate, "negate", 1, 1, [](double a, double, double) { return -a; }, [](S s) { return -s.g; }},
    {Exp, "exp", 1, 10, [](double a, double, double) { return std::exp(a); }, [](S s) { return s.g * s.y; }},
    {Expm1, "expm1", 1, 10, [](double a, double, double) { return std::expm1(a); },
        [](S s) { return s.g * (s.y + 1); }},
    {Log, "log", 1, 10, [](double a, double, double) { return std::log(a); }, [](S s) { return s.g / s.a; }},
    {Sqrt, "sqrt", 1, 5, [](double a, double, double) { return std::sqrt(a); },
        [](S s) { return s.g / (s.y * 2); }},
    {Relu, "relu", 1, 1, [](double a, double, double) { return a <= 0 ? 0 : a; },
        [](S s) { return map(Gate, {s.g, s.y}); }},
    {Sigmoid, "sigmoid", 1, 12, [](double a, double, double) { return 1 / (1 + std::exp(-a)); },
        [](S s) { return s.g * (s.y * (1 - s.y)); }},
    {Tanh, "tanh", 1, 14, [](double a, double, double) { return std::tanh(a); },
        [](S s) { return s.g * (1 - s.y * s.y); }},
    {IsFinite, "is_finite", 1, 1, [](double a, double, double) { return std::isfinite(a) ? 1.0 : 0.0; }, nullptr},
    {Add, "add", 2, 1, [](double a, double b, double) { return a + b; }, [](S s) { return s.g; }},
    {Subtract, "subtract", 2, 1, [](double a, double b, double) { return a - b; },
        [](S s) { return s.operand == 0 ? s.g : -s.g; }},
    {Multiply, "multiply", 2, 1, [](double a, double b, double) { return a * b; },
        [](S s) { return s.g * (s.operand == 0 ? s.b : s.a); }},
    {Divide, "divide", 2, 4, [](double a, double b, double) { return a / b; },
        [](S s) { return s.operand == 0 ? s.g / s.b : -(s.g / s.b * s.y); }},
    {Max, "max", 2, 1, [](double a, double b, double) { return a > b || std::isnan(a) ? a : b; }, maxGradient},
    {Less, "less", 2, 1, [](double a, double b, double) { return a < b ? 1.0 : 0.0; }, nullptr},
    {Equal, "equal", 2, 1, [](double a, double b, double) { return a == b ? 1.0 : 0.0; }, nullptr},
    {Gate, "gate", 2, 1, [](double a, double b, double) { return b <= 0 ? 0 : a; },
        [](S s) { return s.operand == 0 ? map(Gate, {s.g, s.b}) : Tensor{}; }},
    {Select, "select", 3, 1, [](double a, double b, double c) { return a != 0 ? b : c; }, selectGradient},
    {MultiplyAdd, "multiply_add", 3, 1, [](double a, double b, double c) { return a * b + c; },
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
