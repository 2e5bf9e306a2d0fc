#include "core/project/network/programs.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/graph/ops.h"
#include "core/layers/catalogue.h"
#include "core/optim/update.h"
#include "core/project/network/expansion.h"
#include "core/runtime/compiler.h"

namespace espalier {
namespace {

bool reducesOverBatch(const Layer& layer) {
    const auto has = [&](const std::string& name, const Value& value) {
        const auto found = layer.settings.find(name);
        return found != layer.settings.end() && found->second == value;
    };
    return !passesThrough(layer) && (has("axis", "batch") || has("with_batch", true));
}

LoweredNetwork withTotals(const Project& project, const Schema& schema, Mode mode) {
    LoweredNetwork network = lowerNetwork(project, schema, mode);
    network.requireSound();
    std::map<std::string, Tensor>& totals = network.program.totals;
    totals[kSamplesTotal] = countAlong(network.head().output, {0});
    totals[kLossTotal] = network.loss * totals[kSamplesTotal];
    for (const Head& head : network.heads) {
        if (!head.truth) continue;
        for (const Metric& metric : head.target.task->metrics()) {
            const std::string name = prefixOf(head.target, schema) + metric.total;
            const Tensor sums = metric.sum(head);
            if (sums.rank() == 0) totals[name] = sums;
            for (int64_t index = 0; sums.rank() == 1 && index < sums.shape()[0]; ++index)
                totals[fmt::format("{}.{}", name, index)] = reshape(slice(sums, 0, index, 1), {});
        }
    }
    return network;
}

Tensor outputOfLayer(const LoweredNetwork& network, const std::string& layer) {
    std::vector<std::string> names;
    for (size_t index = 0; index < network.expanded.size(); ++index) {
        const Tensor output = network.layers[index].output;
        if (network.expanded[index].name != layer) {
            names.push_back(network.expanded[index].name);
            continue;
        }
        if (output.node().type == DType::Int32)
            throw Error("{} holds indices. Name a layer after it.", inQuotes(layer));
        const std::vector<bool> sources = output.graph->ancestors({output.id});
        const auto leadsToIt = [&](const Head& head) {
            return head.target.isUsed() && sources[head.truth.id];
        };
        if (output.rank() == 0 || output.shape()[0] != kBatch ||
            std::ranges::any_of(network.heads, leadsToIt)) {
            throw Error("{} has no value that follows from a sample's inputs alone. Name a layer before it.",
                        inQuotes(layer));
        }
        return output;
    }
    throw Error("there is no layer named {}. {}", inQuotes(layer), suggestion(layer, names));
}

/// Puts slices of one input in the place of these means over the batch, and of the totals, and returns what
/// this rank adds to it.
Tensor allReduce(Program& program, std::vector<Tensor*> values) {
    Graph& graph = *program.graph;
    const size_t means = values.size();
    for (auto& [name, total] : program.totals) values.push_back(&total);
    std::vector<Tensor> parts(values.size());
    for (size_t index = 0; index < values.size(); ++index) {
        // In the order that backends keep weights in, so that nothing need be transposed.
        const Tensor stored = permute(*values[index], storageOrder(values[index]->rank()));
        const Tensor flat = reshape(stored, {elementCount(stored.shape())});
        parts[index] = index < means ? flat * input(graph, kShareInput, {}) : flat;
    }
    const Tensor own = concat(parts, 0);
    const Tensor reduced = input(graph, kReducedValues, own.shape());
    int64_t start = 0;
    for (Tensor* value : values) {
        const int64_t count = elementCount(value->shape());
        const Axes order = storageOrder(value->rank());
        *value = permute(reshape(slice(reduced, 0, start, count), permuted(value->shape(), order)),
                         inverse(order));
        start += count;
    }
    return own;
}

std::set<int> hiddenLayersOf(const LoweredNetwork& network) {
    std::set<int> weighted, hidden;
    for (const auto& [name, spec] : network.program.states) {
        if (spec.role == StateSpec::Role::Parameter && spec.shape.size() > 1) weighted.insert(spec.layer);
    }
    std::vector<bool> followsWeights(network.layers.size());
    std::vector<int> sources;
    for (const int index : network.wiring.order) {
        for (const int source : network.wiring.sources[index]) {
            followsWeights[index] =
                followsWeights[index] || followsWeights[source] || weighted.contains(source);
            if (weighted.contains(index)) sources.push_back(source);
        }
    }
    const std::vector<bool> leadsToWeights = network.wiring.upstreamOf(sources);
    for (const int index : weighted) {
        if (followsWeights[index] && leadsToWeights[index]) hidden.insert(index);
    }
    return hidden;
}

/// With `own`, it is pooled, and that is set to what this rank adds.
Program withUpdate(const Project& project, const Schema& schema, Tensor* own) {
    LoweredNetwork network =
        withTotals(project, schema, own != nullptr ? Mode::SharedTraining : Mode::Training);
    const Training& training = project.training;
    const auto optimizerOf = [&](const StateSpec& spec) {
        const Layer& owner = network.ownerOf(spec.layer);
        const bool apart = spec.shape.size() == 1 && training.biasOptimizer;
        return owner.optimizer.value_or(apart ? *training.biasOptimizer : training.optimizer);
    };
    const Settings options = training.options();
    network.program.precision = training.precision();
    UpdateRules rules{optimizerOf,
                      options.number("l1"),
                      options.number("l2"),
                      options.number("clip_value"),
                      options.number("clip_norm"),
                      options.number("clip_weights"),
                      options.integer("averaging")};
    rules.hiddenLayers = hiddenLayersOf(network);
    if (own != nullptr)
        rules.allReduce = [&](const std::vector<Tensor*>& means) {
            *own = allReduce(network.program, means);
        };
    addUpdate(network.program, network.objective, rules);
    return std::move(network.program);
}

}  // namespace

Program trainingProgram(const Project& project, const Schema& schema) {
    return withUpdate(project, schema, nullptr);
}

DistributedPrograms distributedPrograms(const Project& project, const Schema& schema) {
    Tensor own;
    Program update = withUpdate(project, schema, &own);
    Program whole = withUpdate(project, schema, &own);
    return {{.graph = std::move(whole.graph),
             .states = whole.states,
             .outputs = {{kReducedValues, own}},
             .precision = whole.precision},
            std::move(update),
            treatsSamplesApart(project)};
}

bool treatsSamplesApart(const Project& project) {
    return std::ranges::none_of(expandBlocks(project).layers, reducesOverBatch);
}

Program evaluationProgram(const Project& project, const Schema& schema) {
    return withTotals(project, schema, Mode::Inference).program;
}

Program validationProgram(const Project& project, const Schema& schema) {
    return withTotals(project, schema, Mode::Validation).program;
}

Program predictionProgram(const Project& project, const Schema& schema, const std::string& layer) {
    LoweredNetwork network = lowerNetwork(project, schema, Mode::Inference);
    network.requireSound();
    if (layer.empty()) {
        const Schema own = modelSchema(project, schema);
        for (const ModelOutput& output : outputsOf(own))
            network.program.outputs[output.key] = tensorOf(output, network, own);
    } else {
        network.program.outputs[kPredictionOutput] = outputOfLayer(network, layer);
    }
    return std::move(network.program);
}

}  // namespace espalier
