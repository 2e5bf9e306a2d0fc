// Without this pass, a product packs its weights anew for each slice, band and thread.
#include <algorithm>

#include "core/cpu/planning/passes.h"
#include "core/cpu/simd/simd.h"
#include "core/graph/ops.h"
#include "core/runtime/compiler.h"
#include "core/runtime/rewriting.h"

namespace espalier::cpu {
namespace {

/// With fewer, a product packs weights that change about once anyway, and then has them in cache.
constexpr int64_t kRowsWorthPacking = 512;
/// The product reads a right side this narrow where it lies.
constexpr int64_t kCompactColumns = 64;

/// From [matrices, depth, columns], or with the last two swapped, to [matrices, panels, depth, columns of a
/// tile].
Tensor inPanels(Tensor weights, bool isTransposed, int64_t tileColumns) {
    const int axis = isTransposed ? 1 : 2;
    const int64_t matrices = weights.shape()[0], columns = weights.shape()[axis],
                  depth = weights.shape()[3 - axis];
    const int64_t panels = divideUp(columns, tileColumns);
    if (columns % tileColumns != 0) weights = pad(weights, axis, 0, panels * tileColumns);
    return isTransposed ? permute(reshape(weights, {matrices, panels, tileColumns, depth}), {0, 1, 3, 2})
                        : permute(reshape(weights, {matrices, depth, panels, tileColumns}), {0, 2, 1, 3});
}

std::vector<bool> dependOnInputs(const Graph& graph) {
    std::vector<bool> depends(graph.size());
    for (NodeId id = 0; id < graph.size(); ++id)
        depends[id] = graph[id].as<op::Input>() != nullptr ||
                      std::ranges::any_of(graph[id].inputs, [&](NodeId input) { return depends[input]; });
    return depends;
}

}  // namespace

Program packWeights(const Program& program) {
    const std::vector<bool> fixed = fixedNodes(program), varies = dependOnInputs(*program.graph);
    const int64_t tileColumns = productRoutine().tileColumns;
    return rewritten(program, [&](NodeId, const Node& node, const Rewritten& done) -> Tensor {
        Op op = node.op;
        auto* product = std::get_if<op::Matmul>(&op);
        auto* convolution = std::get_if<op::Conv>(&op);
        const bool suits = product != nullptr
                               ? !product->transposeLeft && node.shape.size() == 2
                               : convolution != nullptr && convolution->result == op::ConvSide::Output &&
                                     convolution->window.groups == 1;
        if (!suits || !varies[node.inputs[0]] || varies[node.inputs[1]]) return {};
        const bool isTransposed = product != nullptr && product->transposeRight;
        const bool isWinograd = convolution != nullptr && convolution->winograd;
        const int64_t columns = node.shape.back();
        const int64_t rows =
            elementCount(node.shape) / columns / (isWinograd ? kWinogradTile * kWinogradTile : 1);
        const bool isCompact = !isTransposed && columns <= kCompactColumns && columns % tileColumns == 0;
        if (isCompact || (rows < kRowsWorthPacking && !fixed[node.inputs[1]])) return {};

        std::vector<Tensor> inputs = permuted(done, node.inputs);
        const int64_t matrices = isWinograd ? kWinogradPlanes : 1,
                      depth = elementCount(inputs[1].shape()) / matrices / columns;
        inputs[1] = inPanels(
            reshape(inputs[1], isTransposed ? Shape{1, columns, depth} : Shape{matrices, depth, columns}),
            isTransposed, tileColumns);
        (product != nullptr ? product->extras : convolution->extras).isPacked = true;
        return inputs[0].graph->add(std::move(op), inputs, node.shape);
    });
}

}  // namespace espalier::cpu
