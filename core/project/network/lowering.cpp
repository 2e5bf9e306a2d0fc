#include "core/project/network/lowering.h"

#include <algorithm>
#include <numeric>

#include "core/base/memory.h"
#include "core/base/text.h"
#include "core/graph/composites.h"
#include "core/layers/catalogue.h"
#include "core/layers/padding.h"
#include "core/project/network/advice.h"
#include "core/project/network/expansion.h"

namespace espalier {
namespace {

/// With the target as a loss's second input, unless it has another.
std::vector<std::string> inputNamesOf(const Layer& layer) {
    std::vector<std::string> names = layer.from;
    if (countsAsLoss(layer) && names.size() == 1 && layerDefinition(layer.type).mostInputs == 2)
        names.emplace_back(kTargetField);
    return names;
}

Schema withUseOfTarget(const std::vector<Layer>& expanded, Schema schema) {
    const auto readsTarget = [&](const Layer& layer) {
        return std::ranges::count(inputNamesOf(layer), schema.target.field) > 0;
    };
    const auto isWiredLoss = [](const Layer& layer) { return countsAsLoss(layer) && !layer.from.empty(); };
    if (!schema.target.isAnomaly() && std::ranges::any_of(expanded, isWiredLoss) &&
        std::ranges::none_of(expanded, readsTarget)) {
        schema.target.task = &reconstructionTask();
        schema.target.classes.clear();
        schema.target.labels.clear();
        schema.target.scene.reset();
        schema.furtherTargets.clear();
    }
    return schema;
}

/// A softmax is taken of the mean of the scores, so that it is still known for one.
Tensor meanOfMembers(std::vector<Tensor> outputs) {
    const Tensor first = outputs.front();
    if (first.id == outputs.back().id) return first;
    if (const auto* composite = first.node().as<op::Composite>();
        composite != nullptr && composite->kind == CompositeKind::Softmax) {
        const int axis = composite->axes.front();
        for (Tensor& output : outputs) output = output.input(0);
        return softmax(meanOfMembers(outputs), axis);
    }
    return std::accumulate(outputs.begin() + 1, outputs.end(), first) *
           (1 / static_cast<double>(outputs.size()));
}

class Lowering {
public:
    Lowering(const Project& project, const Schema& schema, Mode mode)
        : project_(project),
          context_{
              result_.program, mode == Mode::Training || mode == Mode::SharedTraining, schema.target.width(),
              [this](const std::string& name, const std::string& columns) { return field(name, columns); }} {
        Expansion expansion = expandBlocks(project);
        context_.hasPartOfBatch = mode == Mode::SharedTraining;
        context_.simulatesInt8 = context_.training && project.training.options().flag("simulate_int8");
        context_.sharesFrozenLayers = !project.training.pretrained.empty();
        context_.readsAverages =
            mode == Mode::Validation && project.training.options().integer("averaging") > 0;
        result_.expanded = std::move(expansion.layers);
        faults_ = std::move(expansion.faults);
        result_.wiring = Wiring(layers_);
        result_.layers.resize(layers_.size());
        schema_ = withUseOfTarget(layers_, schema);
        context_.targets[schema_.target.field] = &schema_.target;
        for (const TargetSchema& further : schema_.furtherTargets) context_.targets[further.field] = &further;
        // Samples that are labelled as anomalies have no weight.
        if (schema_.weight || schema_.target.isAnomaly())
            context_.sampleWeights = input(graph(), kWeightField, {kBatch});
        findWidths();
    }

    LoweredNetwork run() {
        reportCycle();
        for (const int index : wiring_.order) {
            graph().setLayer(index);
            attempt(index, [&] { build(index); });
        }
        graph().setLayer(kNoLayer);
        countParameters();
        if (result_.problems.empty()) attempt(kNoLayer, [&] { finish(); });
        if (result_.problems.empty() && !schema_.precomputed.empty()) dropPrecomputedStates();
        addAdvice(result_, project_, schema_);
        result_.masks = std::move(context_.masks);
        return std::move(result_);
    }

private:
    Graph& graph() const { return *result_.program.graph; }

    template <class Work>
    void attempt(int index, Work work) {
        try {
            work();
        } catch (const Error& error) {
            result_.report(Problem::Severity::Error, index, error.what());
        }
    }

    /// "auto" is the width of the target whose loss a layer leads to. The first comes last, to win a tie.
    void findWidths() {
        widths_.assign(layers_.size(), context_.targetWidth);
        const std::vector<const TargetSchema*> targets = schema_.targets();
        for (auto target = targets.rbegin(); targets.size() > 1 && target != targets.rend(); ++target) {
            for (int loss = 0; loss < std::ssize(layers_); ++loss) {
                if (std::ranges::count(inputNamesOf(layers_[loss]), (*target)->field) == 0) continue;
                const std::vector<bool> leads = wiring_.upstreamOf({loss});
                for (size_t index = 0; index < leads.size(); ++index) {
                    if (leads[index]) widths_[index] = (*target)->width();
                }
            }
        }
    }

    void reportCycle() {
        const std::vector<int> cycle = wiring_.findCycle();
        if (cycle.empty()) return;
        std::vector<std::string> names;
        names.reserve(cycle.size());
        for (const int index : cycle) names.push_back(layers_[index].name);
        result_.report(
            Problem::Severity::Error, cycle.front(),
            fmt::format("its output comes back to it, in a cycle through {}. Remove one of those wires.",
                        listed(names)));
    }

    int indexOf(const std::string& name) const {
        if (const int index = wiring_.indexOf(name); index != kNoLayer) return index;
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

    Tensor truthOf(const TargetSchema& target) {
        if (target.shape.empty() || !target.isUsed())
            throw Error("it needs a target, but the data has none. Choose one, or compare the output with "
                        "the input.");
        return noted(target.task->targetInput(graph(), target),
                     std::ranges::any_of(target.columns, &ColumnSchema::isScaled));
    }

    Tensor fieldOf(const InputSchema& schema, const std::string& columns) {
        const Preprocessed field = columns.empty() ? schema.preprocess(graph())
                                                   : schema.kind().preprocessSome(graph(), schema, columns);
        if (field.vocabulary > 0) context_.indexFields[field.values.id] = field;
        if (field.mask) context_.masks[field.values.id] = field.mask;
        context_.sampleRate = std::max(context_.sampleRate, schema.traits().sampleRate);
        if (field.table) context_.tables[field.values.id] = *field.table;
        return noted(
            isMirrored_ ? slice(field.values, 3, schema.shape[2] - 1, schema.shape[2], -1) : field.values,
            field.isStandardised);
    }

    Tensor field(const std::string& name, const std::string& columns) {
        std::vector<std::string> names;
        for (const InputSchema& input : schema_.inputs) {
            if (input.name == name || schema_.inputs.size() == 1) {
                return fieldOf(input, columns);
            }
            names.push_back(input.name);
        }
        throw Error("the data has several fields, so an input must be named after one. {}",
                    suggestion(name, names));
    }

    void checkSharing(const Layer& layer) const {
        if (layer.share.empty()) return;
        const Layer& owner = layers_[indexOf(layer.share)];
        if (owner.type != layer.type || !owner.share.empty()) {
            throw Error("it can only share with a {} that has parameters of its own, which {} is not.",
                        layer.type, inQuotes(owner.name));
        }
    }

    Tensor outputOf(const std::string& name) {
        const auto target = context_.targets.find(name);
        if (target == context_.targets.end()) return result_.layers[indexOf(name)].output;
        const Tensor truth = truthOf(*target->second);
        if (!target->second->isForecast()) return truth;
        const auto [level, spread] = scaleOfForecast();
        return noted((truth - level) / spread, true);
    }

    /// The window's level and spread, in the unit that the target is fed in. The network sees neither.
    std::pair<Tensor, Tensor> scaleOfForecast() const {
        const std::optional<WindowScale> scale = schema_.inputs.front().preprocess(graph()).scale;
        if (!scale || schema_.target.columns.size() != 1)
            throw Error("a forecast needs windows of one series.");
        const ColumnSchema& series = schema_.target.columns.front();
        return {(scale->level + (scale->origin - series.origin)) * (1 / series.scale),
                scale->spread * (1 / series.scale)};
    }

    void build(int index) {
        buildFromSources(index);
        Tensor& output = result_.layers[index].output;
        if (output && std::ranges::count(schema_.precomputed, layers_[index].name) > 0)
            output = input(graph(), precomputedField(layers_[index].name, isMirrored_), output.shape());
    }

    void buildFromSources(int index) {
        const Layer& layer = layers_[index];
        if (const auto fault = faults_.find(index); fault != faults_.end()) throw Error("{}", fault->second);
        if (passesThrough(layer)) {
            result_.layers[index].output = outputOf(layer.from.front());
            return;
        }
        const LayerDefinition& definition = layerDefinition(layer.type);
        checkSharing(layer);
        const Layer& owner = result_.ownerOf(index);
        const SettingValues values = result_.settingsOf(index);

        LayerContext context{
            context_, index, layer.name, owner.name, {definition.settings, values}, {}, inputNamesOf(layer)};
        for (const std::string& name : context.inputNames) {
            const Tensor input = outputOf(name);
            if (!input) return;  // An earlier layer has been blamed.
            if (input.shape().empty())
                throw Error("it cannot read {}, which is a loss. Remove that wire.", inQuotes(name));
            context.inputs.push_back(withPaddingCleared(context_, input, definition));
        }
        context_.targetWidth = widths_[index];
        const int64_t leastBatch = context_.leastBatch;
        result_.layers[index].output = definition.build(context);
        passMaskOn(context, definition, result_.layers[index].output);
        if (definition.family == Family::Loss) losses_.insert(index);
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

    const Layer& firstLoss() const { return layers_[*losses_.begin()]; }

    int findOutput() const {
        if (!project_.output.empty()) return at("output", [&] { return indexOf(project_.output); });
        return schema_.furtherTargets.empty() ? indexOf(firstLoss().from.front())
                                              : comparedWith(schema_.target);
    }

    /// The layer that the first loss on this target reads.
    int comparedWith(const TargetSchema& target) const {
        for (const Layer& layer : layers_) {
            const Names inputs = inputNamesOf(layer);
            if (countsAsLoss(layer) && inputs.size() == 2 && inputs[1] == target.field)
                return indexOf(inputs[0]);
        }
        throw Error("no loss reads {}. Start from a template, which has a head for each target, or leave "
                    "that target out.",
                    inQuotes(target.field));
    }

    /// For each sample: the mean square of what the first loss compares, or else the mean of the layer.
    Tensor scoreOf(Tensor layer) {
        if (layer.rank() == 0) return layer;
        const auto mask = context_.masks.find(layer.id);
        if (const Tensor wanted = firstLoss().from.size() > 1 ? outputOf(firstLoss().from[1]) : Tensor();
            wanted && wanted.shape() == layer.shape())
            layer = (layer - wanted) * (layer - wanted);
        Axes axes = allAxes(layer.rank());
        axes.erase(axes.begin());
        return reshape(meanOver(layer, mask == context_.masks.end() ? Tensor() : mask->second, axes),
                       {kBatch, 1});
    }

    void addHead(const TargetSchema& target, int layer) {
        const Tensor given = result_.layers[layer].output;
        const auto instead = context_.predictions.find(given.id);
        Head& head = result_.heads.emplace_back(Head{target, instead != context_.predictions.end()
                                                                 ? instead->second
                                                                 : target.task->outputFrom(given)});
        if (const double temperature = target.calibration.temperature; temperature != 1)
            head.output = head.output * (1 / temperature);
        if (target.isForecast() && head.output.shape() == withBatch(target.shape)) {
            const auto [level, spread] = scaleOfForecast();
            head.output = head.output * (target.calibration.repeatsLastValue ? 0 : 1) * spread + level;
            head.spread = spread;
            // A little lower, so that rounding cannot leave it above the zero at which the prediction stops.
            if (const ColumnSchema& series = target.columns.front(); target.calibration.stopsAtZero)
                head.output = map(Function::Max,
                                  {head.output, scalar(head.output, -series.origin / series.scale - 1e-5)});
        }
        if (target.isAnomaly()) {
            head.output = scoreOf(given);
            head.truth = target.task->targetInput(graph(), target);
        } else if (target.isUsed()) {
            head.truth = truthOf(target);
        } else if (firstLoss().from.size() > 1) {
            const Tensor second = outputOf(firstLoss().from[1]);
            if (second.shape() == head.output.shape()) head.truth = second;
        }
        attempt(layer, [&] { checkHead(head); });
    }

    void checkHead(const Head& head) const {
        if (head.output.rank() == 0)
            throw Error("it is a loss, and so cannot be the prediction. Name another layer as the output.");
        if (!head.target.isUsed()) return;
        if (head.output.shape() != withBatch(head.target.shape)) {
            throw Error("it is the prediction and gives {}, but the target needs {}. Name another layer as "
                        "the output.",
                        describe(withoutBatch(head.output.shape())), describe(head.target.shape));
        }
        if (graph().ancestors({head.output.id})[head.truth.id])
            throw Error("it is the prediction, so it must not depend on the target. Remove the wire from the "
                        "target.");
    }

    void checkTraining() const {
        const Metric* monitor = project_.training.monitor();
        if (monitor != nullptr &&
            (!result_.head().truth ||
             std::ranges::count(schema_.task().metrics(), monitor->name, &Metric::name) == 0))
            throw Error("training: this network has no {} to monitor. Choose \"loss\".", monitor->name);
    }

    void checkMemory() const {
        double parameters = 0;
        for (const LoweredLayer& layer : result_.layers) parameters += static_cast<double>(layer.parameters);
        // Weights, gradients, two moments, and the copies that wait to be saved.
        constexpr double kBytesToTrain = 10 * sizeof(float);
        requireMemory(parameters * static_cast<double>(project_.training.members()) *
                          (context_.training ? kBytesToTrain : sizeof(float)),
                      "This network's parameters", "Make its largest layers smaller.");
    }

    /// In the order of the wiring, which a sum's last bits depend on.
    Tensor sumOfLosses() const {
        Tensor total;
        for (const int index : wiring_.order) {
            const Tensor loss = result_.layers[index].output;
            if (losses_.contains(index)) total = total ? total + loss : loss;
        }
        return total;
    }

    void rebuild(int index) {
        graph().setLayer(index);
        build(index);
        graph().setLayer(kNoLayer);
    }

    /// A member is the network once more, with states and random numbers of its own. A mirrored view shares
    /// its member's.
    void addCopies(int output, int64_t views) {
        const std::vector<LoweredLayer> first = result_.layers;
        const std::vector<int> batchReductions = context_.batchReductions;
        std::map<int, std::vector<Tensor>> averaged{{output, {}}};
        for (const int loss : losses_) {
            for (const int source : wiring_.sources[loss]) averaged[source] = {};
        }
        result_.members = project_.training.members();
        for (int64_t copy = 0; copy < result_.members * views; ++copy) {
            if (copy > 0) {
                context_.memberPrefix = memberPrefix(copy / views);
                isMirrored_ = copy % views == 1;
                for (const int index : wiring_.order) rebuild(index);
                result_.objective = result_.objective + sumOfLosses();
            }
            for (auto& [index, outputs] : averaged) outputs.push_back(result_.layers[index].output);
            if (copy > 0) result_.copies.push_back({copy / views, isMirrored_, result_.layers});
        }
        isMirrored_ = false;
        result_.layers = first;
        context_.batchReductions = batchReductions;
        result_.loss = result_.objective * (1 / static_cast<double>(result_.members));
        if (context_.training) return;
        for (const auto& [index, outputs] : averaged) {
            const Tensor mean = result_.layers[index].output = meanOfMembers(outputs);
            if (const auto mask = context_.masks.find(outputs.front().id); mask != context_.masks.end())
                context_.masks[mean.id] = mask->second;
        }
        for (const int loss : std::set(losses_)) rebuild(loss);
        result_.loss = sumOfLosses();
    }

    int64_t countViews() const {
        if (!project_.training.options().flag("mirrored_views")) return 1;
        if (!schema_.hasPictures() || !schema_.target.isUsed() || schema_.target.scene)
            throw Error("training: mirrored views suit only a network that predicts classes or numbers from "
                        "pictures. "
                        "Turn them off.");
        return context_.training ? 1 : 2;
    }

    /// They would be written to the device, and read from it at every epoch.
    void dropPrecomputedStates() {
        std::vector<int> outputs;
        for (const std::string& name : schema_.precomputed) outputs.push_back(indexOf(name));
        std::vector<NodeId> roots = result_.program.roots();
        roots.push_back(result_.objective.id);
        for (const Head& head : result_.heads) roots.push_back(head.output.id);
        const std::set<std::string> used = result_.program.statesBehind(roots);
        const std::vector<bool> isBefore = wiring_.upstreamOf(outputs);
        std::erase_if(result_.program.states, [&](const auto& entry) {
            return isBefore[entry.second.layer] && !used.contains(entry.first);
        });
    }

    void finish() {
        if (losses_.empty()) {
            result_.report(
                Problem::Severity::Error, kNoLayer,
                fmt::format("The network has no loss, so there is nothing to learn from. End it with {}.",
                            schema_.task().defaultLoss()),
                Problem::Cause::NoLoss);
            return;
        }
        const int output = findOutput();
        checkMemory();
        result_.loss = result_.objective = sumOfLosses();
        result_.copies = {{.layers = result_.layers}};
        if (const int64_t views = countViews(); project_.training.members() * views > 1)
            addCopies(output, views);
        for (const Tensor penalty : context_.penalties) result_.objective = result_.objective + penalty;
        addHead(schema_.target, output);
        for (const TargetSchema& further : schema_.furtherTargets) addHead(further, comparedWith(further));
        checkTraining();
        const std::vector<bool> predicts = wiring_.upstreamOf({output});
        for (const int index : context_.batchReductions) {
            if (predicts[index])
                result_.report(
                    Problem::Severity::Error, index,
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
    std::set<int> losses_;
    Integers widths_;
    bool isMirrored_ = false;
};

}  // namespace

std::string memberPrefix(int64_t member) { return member == 0 ? "" : fmt::format("member{}.", member + 1); }

std::string precomputedField(const std::string& layer, bool isMirrored) {
    return (isMirrored ? "mirrored." : "precomputed.") + layer;
}

Schema modelSchema(const Project& project, Schema schema) {
    return withUseOfTarget(expandBlocks(project).layers, std::move(schema));
}

LoweredNetwork lowerNetwork(const Project& project, const Schema& schema, Mode mode) {
    return Lowering(project, schema, mode).run();
}

}  // namespace espalier
