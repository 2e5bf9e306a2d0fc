#include "core/project/lowering.h"

#include <algorithm>

#include "core/layers/catalogue.h"
#include "core/layers/wording.h"
#include "core/project/advice.h"
#include "core/project/expansion.h"
#include "core/runtime/memory.h"

namespace espalier {
namespace {

/// With the target as a loss's second input, unless it has another.
std::vector<std::string> inputNamesOf(const Layer& layer) {
    std::vector<std::string> names = layer.from;
    if (countsAsLoss(layer) && names.size() == 1 && layerDefinition(layer.type).mostInputs == 2)
        names.emplace_back(kTargetField);
    return names;
}

bool isStandardised(const std::vector<ColumnSchema>& columns) {
    return std::ranges::any_of(
        columns, [](const ColumnSchema& column) { return column.origin != 0 || column.scale != 1; });
}

Schema withUseOfTarget(const std::vector<Layer>& expanded, Schema schema) {
    const auto readsTarget = [](const Layer& layer) {
        return std::ranges::count(inputNamesOf(layer), kTargetField) > 0;
    };
    const auto isWiredLoss = [](const Layer& layer) { return countsAsLoss(layer) && !layer.from.empty(); };
    schema.target.used =
        std::ranges::none_of(expanded, isWiredLoss) || std::ranges::any_of(expanded, readsTarget);
    return schema;
}

class Lowering {
public:
    Lowering(const Project& project, const Schema& schema, Mode mode)
        : project_(project),
          context_{result_.program, mode == Mode::Training, elementCount(schema.target.shape),
                   [this](const std::string& name) { return field(name); }} {
        Expansion expansion = expandBlocks(project);
        result_.expanded = std::move(expansion.layers);
        faults_ = std::move(expansion.faults);
        result_.wiring = Wiring(layers_);
        result_.layers.resize(layers_.size());
        schema_ = withUseOfTarget(layers_, schema);
    }

    LoweredNetwork run() {
        reportCycle();
        for (const int place : wiring_.order) {
            graph().setLayer(place);
            attempt(place, [&] { build(place); });
        }
        graph().setLayer(kNoLayer);
        countParameters();
        if (result_.problems.empty()) attempt(kNoLayer, [&] { finish(); });
        addAdvice(result_, project_);
        return std::move(result_);
    }

private:
    Graph& graph() const { return *result_.program.graph; }

    template <class Work>
    void attempt(int place, Work work) {
        try {
            work();
        } catch (const Error& error) {
            result_.report(Problem::Severity::Error, place, error.what());
        }
    }

    void reportCycle() {
        const std::vector<int> cycle = wiring_.findCycle();
        if (cycle.empty()) return;
        std::vector<std::string> names;
        names.reserve(cycle.size());
        for (const int place : cycle) names.push_back(layers_[place].name);
        result_.report(
            Problem::Severity::Error, cycle.front(),
            fmt::format("its output comes back to it, in a cycle through {}. Remove one of those wires.",
                        listed(names)));
    }

    int placeOf(const std::string& name) const {
        if (const int place = wiring_.placeOf(name); place != kNoLayer) return place;
        // Only the first few faults are read, and a search for each of thousands would take long.
        if (result_.problems.size() > 20) throw Error("there is no layer named {}.", inQuotes(name));
        Names names(layers_.size());
        std::ranges::transform(layers_, names.begin(), &Layer::name);
        throw Error("there is no layer named {}. {}", inQuotes(name), suggestion(name, names));
    }

    Tensor noted(Tensor field, bool standardised) {
        if (standardised) context_.standardised.insert(field.id);
        return field;
    }

    Tensor target() {
        if (schema_.target.shape.empty())
            throw Error("it needs a target, but the data has none. Choose one, or compare the output with "
                        "the input.");
        return noted(targetInput(graph(), schema_.target), isStandardised(schema_.target.columns));
    }

    Tensor fieldOf(const InputSchema& schema) {
        const Tensor x = preprocessedInput(graph(), schema);
        if (schema.kind == InputSchema::Kind::Indices) {
            context_.indexFields[x.id] = {
                x, schema.valued ? input(graph(), schema.valuesFeed(), x.shape()) : Tensor(),
                schema.features};
        }
        return noted(x, schema.mean != 0 || isStandardised(schema.columns));
    }

    Tensor field(const std::string& name) {
        std::vector<std::string> names;
        for (const InputSchema& input : schema_.inputs) {
            if (input.name == name || schema_.inputs.size() == 1) {
                return fieldOf(input);
            }
            names.push_back(input.name);
        }
        throw Error("the data has several fields, so an input must be named after one. {}",
                    suggestion(name, names));
    }

    void checkSharing(const Layer& layer) const {
        if (layer.share.empty()) return;
        const Layer& owner = layers_[placeOf(layer.share)];
        if (owner.type != layer.type || !owner.share.empty()) {
            throw Error("it can only share with a {} that has parameters of its own, which {} is not.",
                        layer.type, inQuotes(owner.name));
        }
    }

    Tensor outputOf(const std::string& name) {
        return name == kTargetField ? target() : result_.layers[placeOf(name)].output;
    }

    void build(int place) {
        const Layer& layer = layers_[place];
        if (const auto fault = faults_.find(place); fault != faults_.end()) throw Error("{}", fault->second);
        if (passesThrough(layer)) {
            result_.layers[place].output = outputOf(layer.from.front());
            return;
        }
        const LayerDefinition& definition = layerDefinition(layer.type);
        checkSharing(layer);
        const Layer& owner = result_.ownerOf(place);
        const SettingValues values = result_.settingsOf(place);

        LayerContext context{
            context_, place, layer.name, owner.name, {definition.settings, values}, {}, inputNamesOf(layer)};
        for (const std::string& name : context.inputNames) {
            const Tensor input = outputOf(name);
            if (!input) return;  // An earlier layer has been blamed.
            if (input.shape().empty())
                throw Error("it cannot read {}, which is a loss. Remove that wire.", inQuotes(name));
            context.inputs.push_back(input);
        }
        const int64_t leastBatch = context_.leastBatch;
        result_.layers[place].output = definition.build(context);
        if (definition.family == Family::Loss) losses_.push_back(place);
        if (context_.leastBatch > std::max(leastBatch, project_.training.batchSize())) {
            throw Error("it needs at least {} samples at once. Raise the batch size.", context_.leastBatch);
        }
    }

    void countParameters() {
        for (const auto& [name, spec] : result_.program.states) {
            if (spec.role == StateSpec::Role::Parameter)
                result_.layers[spec.layer].parameters += elementCount(spec.shape);
        }
    }

    const Layer& firstLoss() const { return layers_[*std::ranges::min_element(losses_)]; }

    /// Classes are predicted by a softmax of their scores, which must not be applied twice.
    Tensor predictedBy(Tensor output) const {
        if (const auto found = context_.predictions.find(output.id); found != context_.predictions.end())
            return found->second;
        const auto* composite = output.node().as<op::Composite>();
        const bool isSoftmax = composite != nullptr && composite->kind == op::Composite::Kind::Softmax;
        return isSoftmax && schema_.target.isClass() ? output.input(0) : output;
    }

    Tensor findTruth() {
        if (schema_.target.used) return target();
        if (firstLoss().from.size() < 2) return {};
        const Tensor second = result_.layers[placeOf(firstLoss().from[1])].output;
        return second.shape() == result_.output.shape() ? second : Tensor();
    }

    int findOutput() const {
        if (!project_.output.empty()) return at("output", [&] { return placeOf(project_.output); });
        return placeOf(firstLoss().from.front());
    }

    void checkOutput() const {
        const Tensor output = result_.output;
        if (output.rank() == 0)
            throw Error("it is a loss, and so cannot be the prediction. Name another layer as the output.");
        if (!schema_.target.used) return;
        if (output.shape() != withBatch(schema_.target.shape)) {
            throw Error("it is the prediction and gives {}, but the target needs {}. Name another layer as "
                        "the output.",
                        describe(withoutBatch(output.shape())), describe(schema_.target.shape));
        }
        if (graph().ancestors({output.id})[targetInput(graph(), schema_.target).id]) {
            throw Error("it is the prediction, so it must not depend on the target. Remove the wire from the "
                        "target.");
        }
    }

    void checkTraining() const {
        const std::string_view monitor = project_.training.options().word("monitor");
        const std::string_view metric = schema_.target.isClass() ? "accuracy" : "rmse";
        if (monitor != "loss" && (monitor != metric || !result_.truth)) {
            throw Error("training: this network has no {} to monitor. Choose \"loss\".", monitor);
        }
        double parameters = 0;
        for (const LoweredLayer& layer : result_.layers) parameters += static_cast<double>(layer.parameters);
        // Weights, gradients, two moments, and the copies that wait to be saved.
        constexpr double kBytesToTrain = 10 * sizeof(float);
        requireMemory(parameters * (context_.training ? kBytesToTrain : sizeof(float)),
                      "This network's parameters", "Make its largest layers smaller.");
    }

    void finish() {
        if (losses_.empty()) {
            result_.report(
                Problem::Severity::Error, kNoLayer,
                fmt::format("The network has no loss, so there is nothing to learn from. End it with {}.",
                            usualLoss(schema_.target.isClass())),
                Problem::Cause::NoLoss);
            return;
        }
        for (const int place : losses_) {
            const Tensor loss = result_.layers[place].output;
            result_.loss = result_.loss ? result_.loss + loss : loss;
        }
        const int output = findOutput();
        result_.output = predictedBy(result_.layers[output].output);
        result_.truth = findTruth();
        attempt(output, [&] { checkOutput(); });
        checkTraining();
        const std::vector<bool> predicts = wiring_.upstreamOf({output});
        for (const int place : context_.batchReductions) {
            if (predicts[place])
                result_.report(
                    Problem::Severity::Error, place,
                    "it mixes the samples of a batch, so it may lead to a loss but not to the prediction. "
                    "Name an earlier layer as the output.");
        }
    }

    const Project& project_;
    Schema schema_;
    LoweredNetwork result_;
    const std::vector<Layer>& layers_ = result_.expanded;
    const Wiring& wiring_ = result_.wiring;
    std::map<int, std::string> faults_;
    NetworkContext context_;
    std::vector<int> losses_;
};

}  // namespace

const LoweredLayer* LoweredNetwork::find(const std::string& name) const {
    const int place = wiring.placeOf(name);
    return place == kNoLayer ? nullptr : &layers[place];
}

void LoweredNetwork::report(Problem::Severity severity, int place, const std::string& message,
                            Problem::Cause cause) {
    const std::string opening =
        place == kNoLayer ? "" : fmt::format("{} {}: ", expanded[place].type, inQuotes(expanded[place].name));
    problems.push_back({.severity = severity, .message = opening + message, .layer = place, .cause = cause});
}

const Layer& LoweredNetwork::ownerOf(int place) const {
    const Layer& layer = expanded[place];
    return layer.share.empty() ? layer : expanded[wiring.placeOf(layer.share)];
}

SettingValues LoweredNetwork::settingsOf(int place) const {
    SettingValues values = expanded[place].settings;
    const SettingValues& inherited = ownerOf(place).settings;
    values.insert(inherited.begin(), inherited.end());
    return values;
}

int64_t LoweredNetwork::parameters() const {
    int64_t count = 0;
    for (const LoweredLayer& layer : layers) count += layer.parameters;
    return count;
}

void LoweredNetwork::requireSound() const {
    if (const Problem* error = firstError(problems)) throw Error("{}", error->message);
}

Schema modelSchema(const Project& project, Schema schema) {
    return withUseOfTarget(expandBlocks(project).layers, std::move(schema));
}

LoweredNetwork lowerNetwork(const Project& project, const Schema& schema, Mode mode) {
    return Lowering(project, schema, mode).run();
}

}  // namespace espalier
