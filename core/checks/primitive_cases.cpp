#include <cmath>

#include <fmt/format.h>

#include "core/checks/cases.h"
#include "core/graph/composites.h"
#include "core/graph/functions.h"
#include "core/layers/layer.h"

namespace espalier::checks {
namespace {

using Operands = const std::vector<Tensor>&;
constexpr int64_t N = kBatch;

Case large(Case small, int64_t batch) {
    small.name += " (large)";
    small.batch = batch;
    small.large = true;
    return small;
}

void addFunctions(std::vector<Case>& cases) {
    for (int index = 0; index < kFunctionCount; ++index) {
        const FunctionDefinition& definition = definitionOf(static_cast<Function>(index));
        if (definition.function == Function::Detach)
            continue;  // Its gradient is meant to differ from its slope.
        std::vector<Shape> shapes{{N, 5, 7}, {N, 1, 7}, {N, 5, 1}};
        shapes.resize(definition.arity);
        Case& added = cases.emplace_back(caseOn(std::string(definition.name), shapes,
                                                [&](Operands x) { return map(definition.function, x); }));
        const bool needsPositive =
            std::isnan(definition.evaluate(-1.5, 0.5, 1)) || std::isinf(definition.evaluate(1, 0, 1));
        if (needsPositive) added.least = std::isnan(definition.evaluate(0.5, 1, 1)) ? 1.2 : 0.5;
    }
}

void addReductions(std::vector<Case>& cases) {
    for (const Reduction reduction : {Reduction::Sum, Reduction::Max}) {
        for (const Axes& axes :
             {Axes{0}, Axes{1}, Axes{3}, Axes{1, 2}, Axes{0, 2}, Axes{0, 2, 3}, Axes{0, 1, 2, 3}}) {
            const std::string name = fmt::format("{} over {}", reduction == Reduction::Sum ? "sum" : "max",
                                                 describe({axes.begin(), axes.end()}));
            const auto build = [=](Operands x) { return reduce(reduction, x[0], axes); };
            cases.push_back(caseOn(name, {{N, 3, 2, 5}}, build));
            cases.push_back(large(caseOn(name, {{N, 19, 13, 37}}, build), 17));
        }
    }
    cases.push_back(large(caseOn("sums along both axes in one loop", {{N, 53}},
                                 [](Operands x) {
                                     const Tensor y = exp(x[0]);
                                     return y * sum(y, {0}) * reduce(Reduction::Max, y, {1});
                                 }),
                          41));
    cases.push_back(
        large(caseOn("softmax of long rows", {{N, 1301}}, [](Operands x) { return softmax(x[0], 1); }), 67));
    cases.push_back(large(
        caseOn("bias on long rows", {{N, 1301}, {1301}}, [](Operands x) { return x[0] * x[1] + x[1]; }), 67));
}

void addProducts(std::vector<Case>& cases) {
    const auto stacked = [](Operands x) { return matmul(x[0], x[1], {.transposeLeft = true}); };
    cases.push_back(caseOn("stacked matmul", {{N, 2, 3, 4}, {N, 2, 3, 5}}, stacked));
    for (const int64_t batch : {1, 5})
        cases.push_back(large(caseOn("stacked matmul", {{N, 2, 131, 67}, {N, 2, 131, 53}}, stacked), batch));

    for (const bool left : {false, true}) {
        for (const bool right : {false, true}) {
            const auto sized = [&](int64_t depth, int64_t columns) {
                return caseOn(
                    fmt::format("matmul {}{} by {}×{}", left ? 'T' : 'N', right ? 'T' : 'N', depth, columns),
                    {left ? Shape{depth, N} : Shape{N, depth},
                     right ? Shape{columns, depth} : Shape{depth, columns}},
                    [=](Operands x) { return matmul(x[0], x[1], {left, right}); });
            };
            cases.push_back(sized(5, 7));
            cases.push_back(large(sized(1, 1), 1));
            cases.push_back(large(sized(32, 64), 64));
            cases.push_back(large(sized(517, 291), 71));
        }
    }
}

constexpr Window kSame{.size = {3, 3}, .padBefore = {1, 1}, .padAfter = {1, 1}};

void addConvolutions(std::vector<Case>& cases) {
    const Window skewed{{3, 2}, {2, 1}, {1, 2}, {1, 0}, {2, 1}};
    const Window grouped{.size = {2, 3}, .groups = 2};
    cases.push_back(
        caseOn("conv", {{N, 3, 7, 5}, {5, 3, 3, 2}}, [=](Operands x) { return conv(x[0], x[1], skewed); }));
    cases.push_back(caseOn("conv in groups", {{N, 4, 3, 5}, {6, 2, 2, 3}},
                           [=](Operands x) { return conv(x[0], x[1], grouped); }));
    for (const Window& window : {Window(), Window{.groups = 2}, Window{.stride = {2, 3}}}) {
        cases.push_back(caseOn(fmt::format("1×1 conv, {} groups, stride {}", window.groups, window.stride[0]),
                               {{N, 4, 3, 5}, {6, 4 / window.groups, 1, 1}},
                               [=](Operands x) { return conv(x[0], x[1], window); }));
    }
    for (const int64_t channels : {1, 3, 16, 19}) {
        cases.push_back(large(caseOn(fmt::format("conv of {} channels", channels),
                                     {{N, channels, 11, 9}, {channels + 16, channels, 3, 3}},
                                     [=](Operands x) { return conv(x[0], x[1], kSame); }),
                              5));
    }
    for (const int64_t each : {1, 2}) {
        Window depthwise = skewed;
        depthwise.groups = 3;
        cases.push_back(caseOn(fmt::format("depthwise conv, {} filters each", each),
                               {{N, 3, 7, 5}, {3 * each, 1, 3, 2}},
                               [=](Operands x) { return conv(x[0], x[1], depthwise); }));
    }
    cases.push_back(caseOn("conv's image side", {{N, 5, 4, 4}, {5, 3, 3, 2}}, [=](Operands x) {
        return x[0].graph->add(op::Conv{op::ConvSide::Image, skewed}, {x[1], x[0]}, {N, 3, 7, 5});
    }));
    cases.push_back(caseOn("conv's weight side", {{N, 3, 7, 5}, {N, 5, 4, 4}}, [=](Operands x) {
        return x[0].graph->add(op::Conv{op::ConvSide::Weight, skewed}, x, {5, 3, 3, 2});
    }));
}

void addWindows(std::vector<Case>& cases) {
    const Window overlapping{.size = {3, 2}, .stride = {2, 1}, .padBefore = {1, 0}, .padAfter = {1, 1}};
    cases.push_back(
        caseOn("max pool", {{N, 3, 7, 5}}, [=](Operands x) { return maxPool(x[0], overlapping); }));
    cases.push_back(large(
        caseOn("max pool", {{N, 35, 15, 13}}, [=](Operands x) { return maxPool(x[0], overlapping); }), 13));
    cases.push_back(caseOn("joins in channels-last layout", {{N, 3, 5, 5}, {3, 3, 3, 3}}, [=](Operands x) {
        const Tensor y = conv(x[0], x[1], kSame);
        return reshape(pad(slice(concat({y + x[0], x[0]}, 1), 3, 4, 3, -2), 2, 1, 7), {N, 126});
    }));
}

void addMoves(std::vector<Case>& cases) {
    cases.push_back(caseOn("reshape", {{N, 3, 4}}, [](Operands x) { return reshape(x[0], {2 * N, 6}); }));
    cases.push_back(
        caseOn("permute", {{N, 3, 4, 5}}, [](Operands x) { return permute(x[0], {0, 3, 1, 2}); }));
    cases.push_back(large(
        caseOn("permute", {{N, 31, 17, 9}}, [](Operands x) { return permute(x[0], {0, 3, 1, 2}); }), 11));
    cases.push_back(
        caseOn("permute a parameter", {{3, 4, 5}}, [](Operands x) { return permute(x[0], {1, 2, 0}); }));
    cases.push_back(caseOn("broadcast", {{3, 1}}, [](Operands x) { return broadcast(x[0], {N, 2, 3, 5}); }));
    cases.push_back(caseOn("slice", {{N, 7, 3}}, [](Operands x) { return slice(x[0], 1, 1, 3, 2); }));
    cases.push_back(caseOn("pad", {{N, 3, 2}}, [](Operands x) { return pad(x[0], 1, 1, 9, 3); }));
    cases.push_back(
        caseOn("concat", {{N, 3, 2}, {N, 3, 5}}, [](Operands x) { return concat({x[0], x[1], x[0]}, 2); }));
}

/// Slices that the compiler leaves where they lie.
void addViews(std::vector<Case>& cases) {
    const auto gated = [](Operands x) {
        const Tensor y = tanh(x[0]);
        const int64_t half = y.shape()[2] / 2;
        const Tensor product = slice(y, 2, 1, half) * slice(y, 2, half, half);
        return product * sum(slice(y, 1, 1, 2), {1, 2}) +
               sum(product * slice(slice(y, 1, 2, 1), 2, 0, half), {0});
    };
    cases.push_back(caseOn("views", {{N, 4, 6}}, gated));
    cases.push_back(large(caseOn("views", {{N, 5, 70}}, gated), 64));
    cases.push_back(large(caseOn("views of long rows", {{N, 3, 2602}}, gated), 7));
}

/// The composites that no layer builds. A backend that keeps one is thus checked against its expansion.
void addComposites(std::vector<Case>& cases) {
    const auto step = [](Operands x) {
        const auto factor = [&](double value) { return scalar(x[0], value); };
        const AdamState next = adamW(x[0], {x[1], x[2], x[3] * x[3] + 0.1},
                                     {factor(-0.3), factor(0.01), factor(0.9)}, {0.8, 0.7});
        return concat({next.parameter, next.mean, next.square}, 0);
    };
    cases.push_back(caseOn("AdamW", std::vector(4, Shape{3, 5}), step));
    cases.push_back(large(caseOn("AdamW", std::vector(4, Shape{37, 19, 3, 7}), step), 1));
    cases.push_back(caseOn("row Adamax", {{4, 11}, {4, 11}, {4}}, [](Operands x) {
        const auto factor = [&](double value) { return scalar(x[0], value); };
        const Tensor used = constant(*x[0].graph, {1, 0, 1, 1}, {4, 1});
        const RowState next = rowAdamax(x[0] * used, {x[1], x[2] * x[2] + 0.1},
                                        {factor(-0.3), factor(0.01), factor(0.2), factor(0.4)}, 0.7);
        return concat({next.table, reshape(next.squares, {4, 1})}, 1);
    }));
    cases.push_back(caseOn("attention of one tensor to itself", {{N, 2, 4, 3}},
                           [](Operands x) { return attention(x[0], x[0], x[0], {}, true); }));
    cases.push_back(caseOn("attention with a mask", std::vector(3, Shape{N, 2, 4, 3}), [](Operands x) {
        const Tensor lengths = cast(input(*x[0].graph, "lengths", {N, 1, 1, 1}, DType::Int32));
        return attention(x[0], x[1], x[2], less(arange(x[1], 2), lengths), false);
    }));
    cases.back().indices = {1, 5};
}

void addOthers(std::vector<Case>& cases) {
    cases.push_back(caseOn("one-hot", {{N, 5}}, [](Operands x) {
        return oneHot(input(*x[0].graph, "labels", {N}, DType::Int32), 5) * x[0];
    }));
    cases.back().indices = {-1, 5};
    cases.push_back(caseOn("scatter", {{N, 3}}, [](Operands x) {
        return scatterAdd(input(*x[0].graph, "lists", {N, 4}, DType::Int32), {}, x[0], 5);
    }));
    cases.back().indices = {-1, 5};
    cases.push_back(large(caseOn("scatter to few rows", {{N, 37}},
                                 [](Operands x) {
                                     return scatterAdd(input(*x[0].graph, "lists", {N, 9}, DType::Int32), {},
                                                       x[0], 8);
                                 }),
                          301));
    cases.back().indices = {-1, 9};
    cases.push_back(caseOn(
        "a bias for each sample before a sparse layer's activation", {{N, 3}, {5, 3}, {3}}, [](Operands x) {
            return clamp(
                sparseAffine(input(*x[0].graph, "lists", {N, 4}, DType::Int32), {}, x[1], x[2]) + x[0], 0, 1);
        }));
    cases.back().indices = {-1, 5};
    cases.push_back(caseOn("random", {{N, 3, 7}}, [](Operands x) {
        return uniform(input(*x[0].graph, kCounterInput, {4}, DType::Int32), 7, x[0].shape()) * x[0];
    }));
    cases.push_back(caseOn("softmax", {{N, 5, 3}}, [](Operands x) { return softmax(x[0], 1); }));
    cases.push_back(
        caseOn("mean over the batch", {{N, 5, 3}}, [](Operands x) { return mean(x[0], {0, 2}); }));
    cases.push_back(caseOn("a value with three readers", {{N, 5}, {5}}, [](Operands x) {
        const Tensor shared = map(Function::Tanh, {x[0] * x[1]});
        return shared * shared + exp(shared) * sum(shared, {1});
    }));
}

}  // namespace

Case caseOn(std::string name, const std::vector<Shape>& shapes,
            const std::function<Tensor(Operands)>& build) {
    return {std::move(name), [=] {
                Subject subject;
                std::vector<Tensor> operands;
                for (const Shape& shape : shapes) {
                    const std::string operand = fmt::format("operand{}", operands.size());
                    operands.push_back(hasBatch(shape) ? input(*subject.program.graph, operand, shape)
                                                       : subject.program.declare(
                                                             operand, {shape, StateSpec::Role::Parameter}));
                }
                subject.result = build(operands);
                return subject;
            }};
}

std::vector<Case> productCases() {
    std::vector<Case> cases;
    addProducts(cases);
    addConvolutions(cases);
    return cases;
}

std::vector<Case> primitiveCases() {
    std::vector<Case> cases = productCases();
    for (const auto add :
         {addFunctions, addReductions, addWindows, addMoves, addViews, addComposites, addOthers})
        add(cases);
    return cases;
}

std::vector<Case> allCases() {
    std::vector<Case> cases = primitiveCases();
    for (Case& layer : layerCases()) cases.push_back(std::move(layer));
    for (Case& loss : taskLossCases()) cases.push_back(std::move(loss));
    return cases;
}

}  // namespace espalier::checks
