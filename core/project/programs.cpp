#include "core/project/programs.h"

#include "core/graph/ops.h"
#include "core/layers/wording.h"
#include "core/optim/update.h"

namespace espalier {
namespace {

/// 1 for each sample whose first largest score is that of its class.
Tensor isCorrect(Tensor scores, Tensor labels) {
    const int64_t classes = scores.shape()[1];
    std::vector<double> countdown(classes);
    for (int64_t place = 0; place < classes; ++place) countdown[place] = static_cast<double>(classes - place);
    const Tensor marks = constant(*scores.graph, std::move(countdown), {classes});
    const Tensor chosen =
        reduce(Reduction::Max, equal(scores, reduce(Reduction::Max, scores, {1})) * marks, {1});
    return equal(chosen, sum(oneHot(labels, classes) * marks, {1}));
}

LoweredNetwork withTotals(const Project& project, const Schema& schema, Mode mode) {
    LoweredNetwork network = lowerNetwork(project, schema, mode);
    network.requireSound();
    std::map<std::string, Tensor>& totals = network.program.totals;
    const Tensor target = targetInput(*network.program.graph, schema.target);
    totals[kSamplesTotal] = countAlong(target, {0});
    totals[kLossTotal] = network.loss * totals[kSamplesTotal];
    if (schema.target.isClass()) {
        totals[kCorrectTotal] = sumAll(isCorrect(network.output, target));
    } else {
        const Tensor error = inTargetUnit(network.output - target, schema.target);
        totals[kSquaredErrorTotal] =
            sumAll(error * error) * (1 / static_cast<double>(elementCount(error.shape())));
    }
    return network;
}

Tensor outputOfLayer(const Project& project, const Schema& schema, const LoweredNetwork& network,
                     const std::string& layer) {
    std::vector<std::string> names;
    for (size_t place = 0; place < project.network.size(); ++place) {
        const Tensor output = network.layers[place].output;
        if (project.network[place].name != layer) {
            names.push_back(project.network[place].name);
            continue;
        }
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
    addUpdate(network.program, network.loss, project.training.optimizer);
    return std::move(network.program);
}

Program evaluationProgram(const Project& project, const Schema& schema) {
    return withTotals(project, schema, Mode::Inference).program;
}

Program predictionProgram(const Project& project, const Schema& schema, const std::string& layer) {
    LoweredNetwork network = lowerNetwork(project, schema, Mode::Inference);
    network.requireSound();
    network.program.outputs[kPredictionOutput] = layer.empty()
                                                     ? prediction(network.output, schema.target)
                                                     : outputOfLayer(project, schema, network, layer);
    return std::move(network.program);
}

}  // namespace espalier
