#include "core/project/network/frozen_prefix.h"

#include "core/base/random.h"
#include "core/project/network/costs.h"
#include "core/project/network/expansion.h"

namespace espalier {
namespace {

struct Dependence {
    bool onSample = false;
    /// On a weight that learns, a random number, the target or the other samples of a batch.
    bool onTraining = false;
};

std::vector<Dependence> dependenceOfNodes(const Program& program, const Schema& schema) {
    std::set<std::string> feeds;
    for (const InputSchema& input : schema.inputs) {
        for (const InputPort& port : input.ports()) feeds.insert(port.feed);
    }
    const Graph& graph = *program.graph;
    std::vector<Dependence> all(graph.size());
    for (NodeId id = 0; id < graph.size(); ++id) {
        const Node& node = graph[id];
        Dependence& own = all[id];
        if (const auto* fed = node.as<op::Input>())
            own = {feeds.contains(fed->name), !feeds.contains(fed->name)};
        if (const auto* read = node.as<op::State>()) own.onTraining = !program.isFrozen(read->name);
        for (const NodeId source : node.expansion != kNoNode ? std::vector{node.expansion} : node.inputs) {
            own.onSample |= all[source].onSample;
            own.onTraining |= all[source].onTraining || (all[source].onSample && !hasBatch(node.shape));
        }
    }
    return all;
}

uint64_t designOf(const LoweredNetwork& network, int index) {
    const Layer& layer = network.expanded[index];
    std::string text =
        fmt::format("{} {} {} {} {}", layer.name, layer.type, layer.from, layer.share, layer.bypass);
    for (const auto& [name, value] : network.settingsOf(index))
        text += fmt::format(" {}={}", name, toText(value));
    return hashBytes(text);
}

}  // namespace

std::optional<FrozenPrefix> frozenPrefixOf(const Project& project, const Schema& schema) {
    constexpr double kLeastMultiplyAddsForAValue = 200;
    // Scenes are cropped anew for each step, and their maps would take more room than the pictures.
    if (schema.target.scene) return {};
    // Members with frozen layers of their own would each need their own outputs.
    if (project.training.members() > 1 && project.training.pretrained.empty()) return {};
    const LoweredNetwork network = lowerNetwork(project, schema, Mode::Training);
    const Program& program = network.program;
    if (firstError(network.problems) != nullptr || (!network.masks.empty() && !schema.hasText()) ||
        std::ranges::none_of(std::views::keys(program.states),
                             [&](const std::string& name) { return program.isFrozen(name); }))
        return {};

    const std::vector<Dependence> nodes = dependenceOfNodes(program, schema);
    const std::vector<bool> live = program.graph->ancestors({network.objective.id, network.head().output.id});
    const auto nodeOf = [&](int layer) { return network.layers[layer].output.id; };
    std::set<int> edge;
    for (const int reader : network.wiring.order) {
        if (!nodes[nodeOf(reader)].onTraining || !live[nodeOf(reader)]) continue;
        for (const int source : network.wiring.sources[reader]) {
            if (!nodes[nodeOf(source)].onSample || nodes[nodeOf(source)].onTraining) continue;
            // The other columns beside a text are fed as they are.
            if (schema.hasText() && program.statesBehind({nodeOf(source)}).empty()) continue;
            // Layers ask more of the data, and losses more of what they read, than its values.
            if (countsAsLoss(network.expanded[reader]) || network.masks.contains(nodeOf(source)) ||
                program.statesBehind({nodeOf(source)}).empty())
                return {};
            edge.insert(source);
        }
    }

    FrozenPrefix prefix;
    for (const int layer : edge) {
        prefix.outputs.push_back(network.expanded[layer].name);
        prefix.width += elementCount(network.layers[layer].output.shape());
    }
    for (const InputSchema& input : schema.inputs)
        prefix.design = mix(prefix.design, hashBytes(inputJson(input).dump()));
    const std::vector<bool> isIn = network.wiring.upstreamOf({edge.begin(), edge.end()});
    const std::vector<Cost> costs = costsOfLayers(network, 1);
    double multiplyAdds = 0;
    for (const int layer : network.wiring.order) {
        if (!isIn[layer]) continue;
        multiplyAdds += costs[layer].multiplyAdds;
        prefix.design += mix(edge.contains(layer) ? 1 : 0, designOf(network, layer));
    }
    if (multiplyAdds <= kLeastMultiplyAddsForAValue * static_cast<double>(prefix.width)) return {};
    return prefix;
}

Program prefixProgram(const Project& project, const Schema& schema, const FrozenPrefix& prefix) {
    LoweredNetwork network = lowerNetwork(project, schema, Mode::Inference);
    network.requireSound();
    for (const NetworkCopy& copy : network.copies) {
        for (const std::string& layer : prefix.outputs)
            network.program.outputs.try_emplace(precomputedField(layer, copy.isMirrored),
                                                copy.layers[network.wiring.indexOf(layer)].output);
    }
    network.program.dropUnusedStates();
    return std::move(network.program);
}

NamedArrays frozenWeightsOf(const Project& project, const Schema& schema, const NamedArrays& start) {
    const LoweredNetwork network = lowerNetwork(project, schema, Mode::Training);
    network.requireSound();
    NamedArrays frozen;
    for (const auto& [name, spec] : network.program.states) {
        if (!network.program.isFrozen(name)) continue;
        const auto given = start.find(name);
        frozen[name] =
            given != start.end() ? given->second : initialValue(name, spec, project.training.seed());
    }
    return frozen;
}

}  // namespace espalier
