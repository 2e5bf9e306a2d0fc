// The table of element-wise functions: what each computes, and its gradient.
#pragma once

#include <string_view>

#include "core/graph/graph.h"

namespace espalier {

/// What a gradient rule sees: y = f(a, b, c), the gradient g of y, and which operand is asked for.
struct FunctionSite {
    Tensor a, b, c, y, g;
    size_t operand;
};

struct FunctionDefinition {
    Function function;
    std::string_view name;
    int arity;
    /// Rough time, in additions. The compiler computes cheap values twice rather than store them.
    int cost;
    /// An expression in C over floats, with {0}, {1} and {2} for the names of the operands.
    std::string_view source;
    double (*evaluate)(double a, double b, double c);
    /// Null, or a result of none, where no gradient flows.
    Tensor (*gradient)(const FunctionSite&);
};

const FunctionDefinition& definitionOf(Function function);

}  // namespace espalier
