#include "core/project/programs.h"

#include "core/graph/ops.h"
#include "core/layers/wording.h"
#include "core/optim/update.h"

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

LoweredNetwork withTotals(const Project& project, const Schema& schema, Mode mode) {
    LoweredNetwork network = lowerNetwork(project, schema, mode);
    network.requireSound();
    std::map<std::string, Tensor>& totals = network.program.totals;
    const TargetSchema target = modelSchema(project, schema).target;
    totals[kSamplesTotal] = countAlong(network.output, {0});
    totals[kLossTotal] = network.loss * totals[kSamplesTotal];
    if (target.isClass()) {
        totals[kCorrectTotal] = sumAll(isCorrect(network.output, network.truth));
    } else if (network.truth) {
        const Tensor error = inTargetUnit(network.output - network.truth, target);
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

}  // namespace

Program trainingProgram(const Project& project, const Schema& schema) {
    LoweredNetwork network = withTotals(project, schema, Mode::Training);
    const Training& training = project.training;
    const auto optimizerOf = [&](const StateSpec& spec) {
        const Layer& user = network.expanded[spec.layer];
        const Layer& owner = user.share.empty() ? user : network.expanded[network.wiring.placeOf(user.share)];
        const bool apart = spec.shape.size() == 1 && training.biasOptimizer;
        return owner.optimizer.value_or(apart ? *training.biasOptimizer : training.optimizer);
    };
    const Settings options = training.options();
    network.program.precision = precisionNamed(options.word("precision"));
    addUpdate(network.program, network.loss,
              {optimizerOf, options.number("l1"), options.number("l2"), options.number("clip_value"),
               options.number("clip_norm"), options.number("clip_weights")});
    return std::move(network.program);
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
