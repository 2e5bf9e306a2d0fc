#include "core/project/programs.h"

#include <algorithm>

#include "core/graph/ops.h"
#include "core/layers/catalogue.h"
#include "core/layers/wording.h"
#include "core/optim/update.h"
#include "core/project/expansion.h"
#include "core/runtime/compiler.h"

namespace espalier {
namespace {

/// 1 for each sample whose first largest score is that of its class.
Tensor isCorrect(Tensor scores, Tensor labels) {
    const int64_t classes = scores.shape()[1];
    const Tensor marks = static_cast<double>(classes) - places(scores, 1);
    const Tensor chosen =
        reduce(Reduction::Max, equal(scores, reduce(Reduction::Max, scores, {1})) * marks, {1});
    return equal(chosen, sum(oneHot(labels, classes) * marks, {1}));
}

/// A loss with class weights divides by the mean weight of the samples that it sees. This is the sum of all
/// losses with the whole batch's mean instead, so that the members' parts add up to the loss of one program.
Tensor lossAsPartOfBatch(const LoweredNetwork& network, const TargetSchema& target) {
    Graph& graph = *network.program.graph;
    Tensor total;
    for (int index = 0; index < std::ssize(network.expanded); ++index) {
        const Layer& layer = network.expanded[index];
        if (!countsAsLoss(layer)) continue;
        Tensor loss = network.layers[index].output;
        const bool readsLabels =
            target.isClass() && (layer.from.size() == 1 || layer.from[1] == kTargetField);
        const Numbers given =
            readsLabels && layer.type == usualLoss(true)
                ? Settings(layerDefinition(layer.type).settings, layer.settings).numbers("class_weights")
                : Numbers();
        if (!given.empty()) {
            const Tensor weights = constant(graph, given, target.shape),
                         labels = oneHot(network.truth, target.shape[0]);
            loss =
                loss * sumAll(labels * weights) /
                (countAlong(labels, {0}) * sumAll(input(graph, kClassSharesInput, target.shape) * weights));
        }
        total = total ? total + loss : loss;
    }
    return total;
}

bool reducesOverBatch(const Layer& layer) {
    const auto has = [&](const std::string& name, const Value& value) {
        const auto found = layer.settings.find(name);
        return found != layer.settings.end() && found->second == value;
    };
    return !passesThrough(layer) && (has("axis", "batch") || has("with_batch", true));
}

LoweredNetwork withTotals(const Project& project, const Schema& schema, Mode mode, bool isPooled = false) {
    LoweredNetwork network = lowerNetwork(project, schema, mode);
    network.requireSound();
    std::map<std::string, Tensor>& totals = network.program.totals;
    const TargetSchema target = modelSchema(project, schema).target;
    if (isPooled) network.loss = lossAsPartOfBatch(network, target);
    totals[kSamplesTotal] = countAlong(network.output, {0});
    totals[kLossTotal] = network.loss * totals[kSamplesTotal];
    if (target.isClass()) {
        totals[kCorrectTotal] = sumAll(isCorrect(network.output, network.truth));
    } else if (network.truth) {
        const Tensor error = errorOf(network.output, network.truth, target);
        totals[kSquaredErrorTotal] =
            sumAll(error * error) * (1 / static_cast<double>(elementCount(error.shape())));
    }
    return network;
}

Tensor outputOfLayer(const Schema& schema, const LoweredNetwork& network, const std::string& layer) {
    std::vector<std::string> names;
    for (size_t place = 0; place < network.expanded.size(); ++place) {
        const Tensor output = network.layers[place].output;
        if (network.expanded[place].name != layer) {
            names.push_back(network.expanded[place].name);
            continue;
        }
        if (output.node().type == ElementType::Index)
            throw Error("{} holds indices. Name a layer after it.", inQuotes(layer));
        const NodeId target = targetInput(*output.graph, schema.target).id;
        if (output.rank() == 0 || output.shape()[0] != kBatch ||
            output.graph->ancestors({output.id})[target]) {
            throw Error("{} has no value that follows from a sample's inputs alone. Name a layer before it.",
                        inQuotes(layer));
        }
        return output;
    }
    throw Error("there is no layer named {}. {}", inQuotes(layer), suggestion(layer, names));
}

/// Puts slices of one input in the place of these means over the batch, and of the totals, and returns what
/// this member adds to it.
Tensor pool(Program& program, std::vector<Tensor*> values) {
    Graph& graph = *program.graph;
    const size_t means = values.size();
    for (auto& [name, total] : program.totals) values.push_back(&total);
    std::vector<Tensor> parts(values.size());
    for (size_t place = 0; place < values.size(); ++place) {
        // In the order that backends keep weights in, so that nothing need be transposed.
        const Tensor stored = permute(*values[place], storageOrder(values[place]->rank()));
        const Tensor flat = reshape(stored, {elementCount(stored.shape())});
        parts[place] = place < means ? flat * input(graph, kShareInput, {}) : flat;
    }
    const Tensor own = concat(parts, 0);
    const Tensor pooled = input(graph, kPooledValues, own.shape());
    int64_t start = 0;
    for (Tensor* value : values) {
        const int64_t count = elementCount(value->shape());
        const Axes order = storageOrder(value->rank());
        *value =
            permute(reshape(slice(pooled, 0, start, count), permuted(value->shape(), order)), inverse(order));
        start += count;
    }
    return own;
}

/// With `own`, it is pooled, and that is set to what this member adds.
Program withUpdate(const Project& project, const Schema& schema, Tensor* own) {
    LoweredNetwork network = withTotals(project, schema, Mode::Training, own != nullptr);
    const Training& training = project.training;
    const auto optimizerOf = [&](const StateSpec& spec) {
        const Layer& owner = network.ownerOf(spec.layer);
        const bool apart = spec.shape.size() == 1 && training.biasOptimizer;
        return owner.optimizer.value_or(apart ? *training.biasOptimizer : training.optimizer);
    };
    const Settings options = training.options();
    network.program.precision = precisionNamed(options.word("precision"));
    UpdateRules rules{optimizerOf,
                      options.number("l1"),
                      options.number("l2"),
                      options.number("clip_value"),
                      options.number("clip_norm"),
                      options.number("clip_weights")};
    if (own != nullptr)
        rules.pool = [&](const std::vector<Tensor*>& means) { *own = pool(network.program, means); };
    addUpdate(network.program, network.loss, rules);
    return std::move(network.program);
}

}  // namespace

Program trainingProgram(const Project& project, const Schema& schema) {
    return withUpdate(project, schema, nullptr);
}

PooledPrograms pooledPrograms(const Project& project, const Schema& schema) {
    Tensor own;
    Program update = withUpdate(project, schema, &own);
    Program whole = withUpdate(project, schema, &own);
    return {{.graph = std::move(whole.graph),
             .states = whole.states,
             .outputs = {{kPooledValues, own}},
             .precision = whole.precision},
            std::move(update),
            std::ranges::none_of(expandBlocks(project).layers, reducesOverBatch)};
}

Program evaluationProgram(const Project& project, const Schema& schema) {
    return withTotals(project, schema, Mode::Inference).program;
}

Program predictionProgram(const Project& project, const Schema& schema, const std::string& layer) {
    LoweredNetwork network = lowerNetwork(project, schema, Mode::Inference);
    network.requireSound();
    network.program.outputs[kPredictionOutput] =
        layer.empty() ? prediction(network.output, modelSchema(project, schema).target)
                      : outputOfLayer(schema, network, layer);
    return std::move(network.program);
}

}  // namespace espalier
