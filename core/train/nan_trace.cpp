#include "core/train/nan_trace.h"

#include <algorithm>
#include <cmath>

#include "core/base/text.h"
#include "core/graph/gradient.h"
#include "core/graph/ops.h"
#include "core/project/network/programs.h"

namespace espalier {
namespace {

NanSource sourceIn(const LoweredNetwork& network, int index, std::string_view part) {
    if (index == kNoLayer) return {"the loss or a gradient"};
    const Layer& layer = network.expanded[index];
    return {fmt::format("{} of {} {}", part, layer.type, inQuotes(layer.name)), layer.name};
}

/// 0 if all of it is finite.
Tensor flagOf(Tensor x) { return sumAll(select(map(Function::IsFinite, {x}), scalar(x, 0), x)); }

/// Those that lead to the loss and give numbers, sources first.
std::vector<int> layersThatCount(const LoweredNetwork& network) {
    const std::vector<bool> counts = network.program.graph->ancestors({network.loss.id});
    std::vector<int> indices = network.wiring.order;
    std::erase_if(indices, [&](int index) {
        const Tensor output = network.layers[index].output;
        return !counts[output.id] || output.node().type != DType::Float32;
    });
    return indices;
}

/// A step once more, with a flag on each layer's output and on each node of the way back.
class Replay {
public:
    Replay(Stepper& stepper, const Project& project, int64_t step)
        : network_(lowerNetwork(project, stepper.schema(), Mode::Training)), graph_(*network_.program.graph) {
        Program& program = network_.program;
        program.precision = project.training.precision();
        std::vector<Tensor> parameters;
        for (const auto& [name, spec] : program.states) {
            if (spec.role == StateSpec::Role::Parameter && spec.rateFactor != 0)
                parameters.push_back(state(graph_, name, spec.shape));
        }
        const NodeId firstBackward = graph_.size();
        for (const Tensor gradient : gradients(network_.loss, parameters)) {
            if (gradient) gradients_.push_back(gradient.id);
        }
        const std::vector<bool> backward = graph_.ancestors(gradients_);
        for (NodeId id = firstBackward; id < std::ssize(backward); ++id) {
            if (backward[id]) watch(id);
        }
        for (const NodeId id : gradients_)
            program.outputs[fmt::format("size {}", id)] = sumAll(graph_.tensor(id) * graph_.tensor(id));
        for (const int index : counted_) watch(network_.layers[index].output.id);
        for (const auto& [name, value] : std::exchange(program.assignments, {})) {
            watch(value.id);
            statistics_.emplace_back(value.id, program.states.at(name).layer);
        }
        BatchedProgram batched(stepper.backend(), std::move(program));
        Executable& executable = stepper.replay(batched, step);
        for (const auto& [name, flag] : batched.program().outputs)
            isBad_[name] = !std::isfinite(executable.output(name).values.front());
        source_ = blame();
    }

    const NanSource& source() const { return source_; }

private:
    void watch(NodeId id) {
        if (graph_[id].type == DType::Float32)
            network_.program.outputs[std::to_string(id)] = flagOf(graph_.tensor(id));
    }

    bool isBad(NodeId id) { return isBad_[std::to_string(id)]; }

    NanSource blame() {
        for (const int index : counted_) {
            if (isBad(network_.layers[index].output.id)) return sourceIn(network_, index, "the output");
        }
        for (const auto& [id, index] : statistics_) {
            if (isBad(id)) return sourceIn(network_, index, "a running statistic");
        }
        std::ranges::sort(gradients_);
        for (const NodeId id : gradients_) {
            if (isBad(id)) return sourceIn(network_, graph_[originOf(id)].layer, "the gradient");
        }
        for (const NodeId id : gradients_) {
            if (isBad_[fmt::format("size {}", id)])
                return sourceIn(network_, graph_[id].layer, "the size of the gradient");
        }
        return sourceIn(network_, kNoLayer, {});
    }

    /// Follows bad values upstream, so that one which a later operation masks is never blamed.
    NodeId originOf(NodeId id) {
        while (true) {
            const Node& node = graph_[id];
            const std::vector<NodeId> inputs =
                node.expansion != kNoNode ? std::vector{node.expansion} : node.inputs;
            const auto bad = std::ranges::find_if(inputs, [&](NodeId input) { return isBad(input); });
            if (bad == inputs.end()) return id;
            id = *bad;
        }
    }

    LoweredNetwork network_;
    Graph& graph_;
    std::vector<int> counted_ = layersThatCount(network_);
    std::vector<NodeId> gradients_;
    std::vector<std::pair<NodeId, int>> statistics_;
    std::map<std::string, bool> isBad_;
    NanSource source_;
};

}  // namespace

NanSource traceNan(Stepper& stepper, const Project& project, int64_t step) {
    try {
        return Replay(stepper, project, step).source();
    } catch (const Error&) {
        return {"the loss or a gradient"};  // A replay needs more memory than a step.
    }
}

NanSource traceValidation(Stepper& stepper, const Project& project, const TrainingData& data) {
    LoweredNetwork network = lowerNetwork(project, stepper.schema(), Mode::Inference);
    const std::vector<int> indices = layersThatCount(network);
    for (const int index : indices)
        network.program.outputs[std::to_string(index)] = flagOf(network.layers[index].output);
    BatchedProgram program(stepper.backend(), std::move(network.program));
    auto first = indices.end();
    program.runAll(data.samples, data.split.validation, stepper.batchSize(),
                   [&](Executable& executable, size_t) {
                       first = std::find_if(indices.begin(), first, [&](int index) {
                           return executable.output(std::to_string(index)).values.front() != 0;
                       });
                   });
    return first != indices.end() ? sourceIn(network, *first, "on validation samples, the output")
                                  : sourceIn(network, indices.back(), "the epoch's total");
}

NanSource findNan(const NamedArrays& states, const Project& project, const Schema& schema) {
    for (const auto& [name, array] : states) {
        if (std::ranges::all_of(array.values, [](float value) { return std::isfinite(value); })) continue;
        return sourceIn(lowerNetwork(project, schema, Mode::Training),
                        trainingProgram(project, schema).states.at(name).layer, "a weight");
    }
    return {};
}

}  // namespace espalier
