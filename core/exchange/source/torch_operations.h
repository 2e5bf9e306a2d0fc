// Each of the graph's operations as an expression in PyTorch. `batch` is the variable that holds the batch's
// size.
#pragma once

#include "core/graph/graph.h"

namespace espalier {

struct Expression {
    std::string text;
    /// It needs no brackets as an operand.
    bool isAtom = true;
    /// It is a Python number and no tensor.
    bool isNumber = false;
    /// For 0s and 1s: the same as truth values.
    std::string truth;

    std::string atom() const { return isAtom ? text : '(' + text + ')'; }
};

std::string pythonNumber(double value);

/// The composites that are printed as one call.
inline constexpr std::array kKeptInTorch{CompositeKind::Linear, CompositeKind::Convolution,
                                         CompositeKind::Mean, CompositeKind::Softmax};
/// Not for inputs, states, or constants of several values. Throws for an operation that only training needs.
Expression torchExpression(const Graph& graph, const Node& node, const std::vector<Expression>& operands);

}  // namespace espalier
