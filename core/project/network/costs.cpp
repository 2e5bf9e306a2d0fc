#include "core/project/network/costs.h"

#include "core/project/network/expansion.h"

namespace espalier {
namespace {

double elements(const Shape& shape, int64_t batch) {
    double count = 1;
    for (const int64_t length : bindBatch(shape, batch)) count *= static_cast<double>(length);
    return count;
}

double multiplyAddsOf(const Graph& graph, const Node& node) {
    const auto shapeOfInput = [&](size_t input) { return bindBatch(graph[node.inputs[input]].shape, 1); };
    if (const auto* product = node.as<op::Matmul>())
        return elements(node.shape, 1) *
               static_cast<double>(shapeOfInput(0).rbegin()[product->transposeLeft ? 1 : 0]);
    if (node.as<op::SparseAffine>() != nullptr)
        return elements(node.shape, 1) * static_cast<double>(shapeOfInput(0).back());
    if (node.as<op::ScatterAdd>() != nullptr)
        return elements(shapeOfInput(1), 1) * static_cast<double>(shapeOfInput(0).back());
    const auto* convolution = node.as<op::Conv>();
    if (convolution == nullptr) return 0;
    std::vector sides{shapeOfInput(0), shapeOfInput(1)};
    sides.insert(sides.begin() + static_cast<int>(convolution->result), node.shape);
    return elements(sides[2], 1) * elements(sides[1], 1) / static_cast<double>(sides[1][0]);
}

}  // namespace

Cost& Cost::operator+=(const Cost& other) {
    parameters += other.parameters;
    multiplyAdds += other.multiplyAdds;
    bytes += other.bytes;
    return *this;
}

std::vector<Cost> costsOfLayers(const LoweredNetwork& network, int64_t batch, const Program* training) {
    std::vector<Cost> costs(network.layers.size());
    for (size_t index = 0; index < costs.size(); ++index) {
        const auto& [output, parameters] = network.layers[index];
        costs[index].parameters = parameters;
        if (output && !passesThrough(network.expanded[index]))
            costs[index].bytes = elements(output.shape(), batch) * sizeof(float);
    }
    const Graph& graph = *network.program.graph;
    for (NodeId id = 0; id < graph.size(); ++id) {
        if (graph[id].layer != kNoLayer)
            costs[graph[id].layer].multiplyAdds += multiplyAddsOf(graph, graph[id]);
    }
    for (const auto& [name, state] : (training != nullptr ? *training : network.program).states) {
        if (state.layer != kNoLayer) costs[state.layer].bytes += elements(state.shape, 1) * sizeof(float);
    }
    return costs;
}

double multiplyAddsOfStep(const Program& training) {
    const Graph& graph = *training.graph;
    const std::vector<bool> live = graph.ancestors(training.roots());
    double count = 0;
    for (NodeId id = 0; id < graph.size(); ++id) count += live[id] ? multiplyAddsOf(graph, graph[id]) : 0;
    return count;
}

}  // namespace espalier
