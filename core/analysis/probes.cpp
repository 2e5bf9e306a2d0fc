#include "core/analysis/probes.h"

#include <algorithm>
#include <cmath>

#include "core/analysis/some_rows.h"
#include "core/base/moments.h"
#include "core/graph/gradient.h"
#include "core/graph/ops.h"
#include "core/layers/catalogue.h"
#include "core/project/network/expansion.h"
#include "core/project/network/programs.h"

namespace espalier {
namespace {

double sizeOf(std::span<const float> values) {
    double squares = 0;
    for (const double value : values) squares += value * value;
    return std::sqrt(squares / static_cast<double>(values.size()));
}

class Prober {
public:
    Prober(const Model& model, const Dataset& dataset, int threads)
        : model_(model), samples_(dataset.samples), backend_(Device{DeviceType::Cpu, threads}.open()) {
        // Enough to tell a dead unit from a quiet one, but no more memory than a step or two.
        constexpr int64_t kSmallSample = 1024;
        const int64_t batch = model.project.training.batchSize();
        const bool isSmall = elementCount(model.schema.inputs.front().shape) < kSmallSample && !hasChannels();
        rows_ = someTrainingRows(dataset.binding.split, isSmall ? 256 : std::clamp<int64_t>(batch, 4, 64));
        for (const auto& [name, value] : model.weights) backend_->write(name, value);
    }

    void measure(Probe& probe, int chosen) {
        LoweredNetwork network = lowerNetwork(model_.project, model_.schema, Mode::Training);
        network.requireSound();
        model_.requireWeightsOf(network.program);
        probe.layers.resize(network.layers.size());
        network.program.assignments.clear();
        const std::map<int, Names> parameters = addGradients(network, chosen);
        for (int index = 0; index < std::ssize(network.layers); ++index)
            addActivations(network, index, index == chosen);
        BatchedProgram program(*backend_, std::move(network.program));
        Executable& executable = filled(program);
        executable.run();
        const auto valuesOf = [&](const std::string& name) {
            return program.program().outputs.contains(name) ? executable.output(name).values
                                                            : std::vector<float>();
        };
        for (int index = 0; index < std::ssize(probe.layers); ++index) {
            LayerFigures& figures = probe.layers[index];
            for (const float squares : valuesOf(fmt::format("squares {}", index)))
                figures.activationSize = std::sqrt(squares);
            if (const std::vector<float> dead = valuesOf(fmt::format("dead {}", index)); !dead.empty())
                figures.deadShare =
                    static_cast<double>(std::ranges::count(dead, 1.F)) / static_cast<double>(dead.size());
        }
        probe.activations = Histogram(valuesOf("activations"));
        probe.gradients = Histogram(valuesOf("slopes"));
        for (const auto& [index, names] : parameters) {
            std::vector<float> weights, slopes;
            for (const std::string& name : names) {
                const Array& weight = model_.weights.at(name);
                std::ranges::copy(weight.values, std::back_inserter(weights));
                std::ranges::copy(valuesOf("gradient " + name), std::back_inserter(slopes));
                if (index == chosen && weight.shape.size() == 4) probe.filters = weight;
            }
            probe.layers[index].weightSize = sizeOf(weights);
            probe.layers[index].gradientSize = sizeOf(slopes);
            if (index != chosen) continue;
            probe.weights = Histogram(weights);
            probe.gradients = Histogram(slopes);
        }
    }

    void time(Probe& probe) {
        BatchedProgram program(*backend_, trainingProgram(model_.project, model_.schema));
        for (const auto& [name, spec] : program.program().states) {
            if (spec.role == StateSpec::Role::Optimizer) backend_->write(name, initialValue(name, spec, 0));
        }
        const std::map<int, double> seconds = filled(program).secondsByLayer();
        double total = 0;
        for (const auto& [index, own] : seconds) total += own;
        for (const auto& [index, own] : seconds) {
            if (index != kNoLayer) probe.layers[index].timeShare = own / total;
        }
    }

    Array featureMaps(int index, int32_t row) {
        LoweredNetwork network = lowerNetwork(model_.project, model_.schema, Mode::Inference);
        if (network.layers[index].output.rank() != 4) return {};
        network.program.outputs["maps"] = network.layers[index].output;
        BatchedProgram program(*backend_, std::move(network.program));
        Executable& executable = program.filled(samples_, {&row, 1});
        executable.run();
        return executable.output("maps");
    }

private:
    bool hasChannels() const { return model_.schema.inputs.front().shape.size() > 1; }

    Executable& filled(BatchedProgram& program) {
        Executable& executable = program.filled(samples_, rows_);
        fillStepInputs(executable, 0, 0, 0);
        return executable;
    }

    static bool isReal(Tensor x) { return x.node().type == DType::Float32; }

    /// Returns the parameters of each layer that has some.
    static std::map<int, Names> addGradients(LoweredNetwork& network, int chosen) {
        Program& program = network.program;
        std::map<int, Names> parameters;
        Names outputs;
        std::vector<Tensor> variables;
        for (const auto& [name, spec] : program.states) {
            if (spec.role != StateSpec::Role::Parameter) continue;
            parameters[spec.layer].push_back(name);
            if (spec.rateFactor == 0) continue;
            outputs.push_back("gradient " + name);
            variables.push_back(state(*program.graph, name, spec.shape));
        }
        if (chosen != kNoLayer && !parameters.contains(chosen) && isReal(network.layers[chosen].output)) {
            outputs.emplace_back("slopes");
            variables.push_back(network.layers[chosen].output);
        }
        const std::vector<Tensor> found = gradients(network.loss, variables);
        for (size_t index = 0; index < found.size(); ++index) {
            if (found[index]) program.outputs[outputs[index]] = found[index];
        }
        return parameters;
    }

    static void addActivations(LoweredNetwork& network, int index, bool whole) {
        constexpr double kNoChange = 1e-6;
        const Tensor x = network.layers[index].output;
        if (!isReal(x)) return;
        std::map<std::string, Tensor>& outputs = network.program.outputs;
        if (whole) outputs["activations"] = x;
        if (x.rank() == 0) return;
        outputs[fmt::format("squares {}", index)] =
            sumAll(x * x) / (countAlong(x, {0}) * static_cast<double>(elementCount(withoutBatch(x.shape()))));
        const Layer& layer = network.expanded[index];
        if (passesThrough(layer) || layerDefinition(layer.type).family != Family::Activation) return;
        const Axes over = x.rank() == 4 ? Axes{0, 2, 3} : Axes{0};
        outputs[fmt::format("dead {}", index)] =
            less(reduce(Reduction::Max, x, over) + reduce(Reduction::Max, -x, over), scalar(x, kNoChange));
    }

    const Model& model_;
    const Samples& samples_;
    std::unique_ptr<Backend> backend_;
    Rows rows_;
};

}  // namespace

Histogram::Histogram(std::span<const float> values) {
    constexpr int64_t kBins = 41;
    RunningMoments running;
    double low = HUGE_VAL, high = -HUGE_VAL;
    for (const double value : values) {
        if (!std::isfinite(value)) continue;
        running.add(value);
        low = std::min(low, value);
        high = std::max(high, value);
    }
    if (low > high) return;
    least = low;
    most = high;
    mean = running.moments().mean;
    deviation = running.moments().deviation;
    counts.resize(kBins);
    for (const double value : values) {
        if (std::isfinite(value))
            ++counts[high > low
                         ? std::min(kBins - 1, static_cast<int64_t>((value - low) / (high - low) * kBins))
                         : kBins / 2];
    }
}

Probe probeLayers(const Model& model, const Dataset& dataset, const ProbeRequest& request, int threads) {
    Prober prober(model, dataset, threads);
    Probe probe;
    prober.measure(probe, request.layer);
    if (request.timed) prober.time(probe);
    if (request.layer != kNoLayer) probe.featureMaps = prober.featureMaps(request.layer, request.row);
    return probe;
}

}  // namespace espalier
