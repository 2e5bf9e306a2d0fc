#include "core/project/edits/fixes.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/project/edits/layers.h"
#include "core/project/edits/settings.h"
#include "core/project/network/advice.h"
#include "core/project/network/expansion.h"

namespace espalier {
namespace {

using Cause = Problem::Cause;

/// Puts a layer on the wire into an input of `reader`, and returns its name.
std::string insertBefore(const Scope& scope, const std::string& reader, size_t input, Fragment layer) {
    return addLayers(scope, std::move(layer), {scope.layer(reader).from.at(input), reader}).front();
}

class Fixer {
public:
    Fixer(const LoweredNetwork& network, const TargetSchema& target) : network_(network), target_(target) {}

    std::vector<Fix> run(const Problem& problem) {
        if (problem.cause == Cause::NoLoss) offerLoss();
        if (problem.layer == kNoLayer) return fixes_;
        const int index = problem.layer;
        const Layer& layer = network_.expanded[index];
        if (problem.cause == Cause::ReachesNoLoss || problem.cause == Cause::SquashedTwice) {
            offer(problem.cause == Cause::SquashedTwice ? "Remove the " + layer.type : "Delete it", index,
                  [](const Scope& scope, const std::string& name) { removeLayers(scope, {name}); });
        }
        if (problem.cause == Cause::NoActivation) offerInsertion("Insert a relu", index, "relu");
        if (problem.cause != Cause::Other || passesThrough(layer) || !inputsAreBuilt(index)) return fixes_;
        if (layer.type == "dense" && sample(index).size() > 2)
            offerInsertion("Insert a flatten", index, "flatten");
        if (isLoss(layer) && layer.from.size() == 1) offerMatchingOutput(index);
        if ((layer.type == "add" || layer.type == "multiply" || layer.type == "subtract") &&
            layer.from.size() == 2)
            offerMatchingBranches(index);
        return fixes_;
    }

private:
    using Change = std::function<void(const Scope&, const std::string& name)>;

    void offer(std::string title, int index, Change change) {
        Names path = pathOf(network_.expanded[index].name);
        std::string name = std::move(path.back());
        path.pop_back();
        fixes_.push_back({std::move(title), std::move(path),
                          [name, change = std::move(change)](const Scope& scope) { change(scope, name); }});
    }

    void offerInsertion(std::string title, int index, const char* type) {
        offer(std::move(title), index, [type](const Scope& scope, const std::string& name) {
            insertBefore(scope, name, 0, fragmentOf(type));
        });
    }

    bool inputsAreBuilt(int index) const {
        const std::vector<int>& sources = network_.wiring.sources[index];
        return !sources.empty() && sources.size() == network_.expanded[index].from.size() &&
               std::ranges::all_of(sources, [&](int source) {
                   return network_.layers[source].output && network_.layers[source].output.rank() > 0;
               });
    }

    Shape sample(int index, size_t input = 0) const {
        return withoutBatch(network_.layers[network_.wiring.sources[index][input]].output.shape());
    }

    static void appendHead(const Scope& scope, const std::string& loss, const Shape& given,
                           const Shape& wanted, const Value& units) {
        if (given.size() > 1) insertBefore(scope, loss, 0, fragmentOf("flatten"));
        insertBefore(scope, loss, 0, fragmentOf("dense", {{"units", units}}));
        if (wanted.size() > 1) insertBefore(scope, loss, 0, fragmentOf("reshape", {{"shape", wanted}}));
    }

    bool isOneScoreForTwoClasses(const Shape& given) const {
        return target_.classes.size() == 2 && given == Shape{1};
    }

    /// One that turns scores into probabilities. A sigmoid of another width is a hidden layer's activation.
    bool isFinalActivation(int layer) const {
        const std::string& type = network_.expanded[layer].type;
        if (type != "sigmoid") return type == "softmax" || type == "log_softmax";
        return sample(layer) == target_.shape || isOneScoreForTwoClasses(sample(layer));
    }

    /// The loss that applies this activation itself, if the target allows one.
    std::string lossInsteadOf(int activation) const {
        return target_.task->lossInsteadOf(network_.expanded[activation].type, sample(activation), target_);
    }

    /// Removes the activation before a loss, and makes what came before it give the `wanted` shape.
    std::function<void(const Scope&, const std::string& loss)> removalOf(int activation, const Shape& wanted,
                                                                         const Value& units) const {
        const Layer& source = network_.expanded[network_.wiring.sources[activation].front()];
        const Shape given = sample(activation);
        const bool isResizable =
            source.type == "dense" && !source.bypass && given.size() == 1 && wanted.size() == 1;
        return [=, name = pathOf(network_.expanded[activation].name).back(),
                dense = pathOf(source.name).back()](const Scope& scope, const std::string& loss) {
            removeLayers(scope, {name});
            if (given == wanted) return;
            if (isResizable) {
                setSetting(scope, dense, "units", units);
            } else {
                appendHead(scope, loss, given, wanted, units);
            }
        };
    }

    /// `last` ends the network: the activation itself, a block that ends in it, or a bypassed layer after it.
    void offerLossInsteadOf(int activation, int last) {
        const std::string type = lossInsteadOf(activation);
        const auto addLoss = [type](const Scope& scope, const std::string& name) {
            return addLayers(scope, fragmentOf(type), {name}).front();
        };
        // A block may have other uses, so taking its activation out is a fix of its own.
        if (!isBeside(activation, last)) return offer("Add a loss", last, addLoss);
        const Shape wanted = type == "binary_cross_entropy" ? sample(activation) : target_.shape;
        offer(fmt::format("Replace the {} with a loss", network_.expanded[activation].type), last,
              [addLoss, remove = removalOf(activation, wanted, "auto")](
                  const Scope& scope, const std::string& name) { remove(scope, addLoss(scope, name)); });
    }

    void offerLoss() {
        const auto isEnd = [&](int index) {
            return network_.wiring.readers[index].empty() &&
                   pathOf(network_.expanded[index].name).size() == 1 && !isLoss(network_.expanded[index]);
        };
        const auto& order = network_.wiring.order;
        const auto last = std::find_if(order.rbegin(), order.rend(), isEnd);
        if (last == order.rend()) return;
        const Shape given = withoutBatch(network_.layers[*last].output.shape());
        const int end = passesThrough(network_.expanded[*last]) ? makerOfInput(network_, *last) : *last;
        if (end != kNoLayer && isFinalActivation(end)) return offerLossInsteadOf(end, *last);
        const bool fits = given == target_.shape && network_.expanded[*last].type == "dense";
        offer(fits ? "Add a loss" : "Add an output and a loss", *last,
              [=, target = target_](const Scope& scope, const std::string& name) {
                  const std::string loss =
                      addLayers(scope, fragmentOf(target.task->defaultLoss()), {name}).front();
                  if (!fits) appendHead(scope, loss, given, target.shape, "auto");
              });
    }

    void offerMatchingOutput(int loss) {
        const std::string& type = network_.expanded[loss].type;
        const bool binary = type == "binary_cross_entropy";
        if (!target_.task->suitsLoss(type, target_)) {
            const std::string usual = target_.task->defaultLoss();
            offer("Use " + usual, loss, [usual](const Scope& scope, const std::string& name) {
                scope.layer(name) = {.name = name, .type = usual, .from = scope.layer(name).from};
            });
            return;
        }
        const Shape wanted = binary ? Shape{1} : target_.shape;
        const Value units = binary ? Value(1) : Value("auto");
        if (sample(loss) == wanted) return;
        const std::string title = "Match the output to the target";
        const int maker = makerOfInput(network_, loss);
        if (isFinalActivation(maker) && isBeside(maker, loss) && network_.wiring.readers[maker].size() == 1)
            return offer(title, loss, removalOf(maker, wanted, units));
        const bool isOwnDense =
            maker == network_.wiring.sources[loss].front() && network_.expanded[maker].type == "dense";
        if (isOwnDense && sample(loss).size() == 1 && wanted.size() == 1) {
            offer(title, maker, [units](const Scope& scope, const std::string& name) {
                setSetting(scope, name, "units", units);
            });
        } else {
            offer(title, loss, [=, given = sample(loss)](const Scope& scope, const std::string& name) {
                appendHead(scope, name, given, wanted, units);
            });
        }
    }

    void offerMatchingBranches(int join) {
        const std::vector<int>& sources = network_.wiring.sources[join];
        const std::array upstream{network_.wiring.upstreamOf({sources[0]}),
                                  network_.wiring.upstreamOf({sources[1]})};
        const size_t skip =
            std::ranges::count(upstream[0], true) < std::ranges::count(upstream[1], true) ? 0 : 1;
        const Shape have = sample(join, skip), want = sample(join, 1 - skip);
        if (have == want || have.size() != want.size() || have.size() > 3) return;
        std::vector<int> branch;
        for (int index = 0; index < std::ssize(network_.expanded); ++index) {
            if (upstream[1 - skip][index] && !upstream[skip][index]) branch.push_back(index);
        }
        const bool slides = std::ranges::any_of(branch, [&](int index) { return isConvolution(index); });
        if (have.size() == 1 || (have.size() == 2 && !slides)) {
            if (std::equal(have.begin(), have.end() - 1, want.begin()))
                offerProjection("Add a dense layer to the skip", join, skip,
                                fragmentOf("dense", {{"units", want.back()}}), branch);
            return;
        }
        if (const std::optional<int64_t> stride = strideBetween(have, want)) {
            SettingValues settings{{"filters", want.front()}, {"kernel", 1}};
            if (*stride > 1) settings["stride"] = *stride;
            offerProjection("Add a 1×1 convolution to the skip", join, skip,
                            fragmentOf(have.size() == 3 ? "conv2d" : "conv1d", settings), branch);
        } else if (slides) {
            offerPadding(join, branch);
        }
    }

    bool isConvolution(int index) const {
        return network_.expanded[index].type == "conv2d" || network_.expanded[index].type == "conv1d";
    }

    static std::optional<int64_t> strideBetween(const Shape& have, const Shape& want) {
        const int64_t stride = (have.back() + want.back() - 1) / want.back();
        for (size_t axis = 1; axis < have.size(); ++axis) {
            if ((have[axis] - 1) / stride + 1 != want[axis]) return std::nullopt;
        }
        return stride;
    }

    /// Within a block, the new layer follows the setting that the other branch's width does.
    void offerProjection(std::string title, int join, size_t skip, Fragment layer,
                         const std::vector<int>& branch) {
        Layer& added = layer.network.front();
        const std::string width = added.type == "dense" ? "units" : "filters";
        const auto alike = std::find_if(branch.rbegin(), branch.rend(), [&](int index) {
            return network_.expanded[index].type == added.type;
        });
        if (alike != branch.rend() && isBeside(*alike, join) &&
            network_.expanded[*alike].links.contains(width)) {
            added.links[width] = network_.expanded[*alike].links.at(width);
            added.settings.erase(width);
        }
        offer(std::move(title), join,
              [=](const Scope& scope, const std::string& name) { insertBefore(scope, name, skip, layer); });
    }

    void offerPadding(int join, const std::vector<int>& branch) {
        Names unpadded;
        for (const int index : branch) {
            const SettingValues& values = network_.expanded[index].settings;
            if (isConvolution(index) && isBeside(index, join) &&
                !(values.contains("padding") && values.at("padding") == Value("same")))
                unpadded.push_back(pathOf(network_.expanded[index].name).back());
        }
        if (unpadded.empty()) return;
        offer("Pad the convolutions to keep their size", join,
              [unpadded](const Scope& scope, const std::string&) {
                  for (const std::string& name : unpadded) setSetting(scope, name, "padding", "same");
              });
    }

    /// Whether two layers are in the same diagram.
    bool isBeside(int one, int other) const {
        const auto prefix = [&](int index) {
            const std::string& name = network_.expanded[index].name;
            return name.substr(0, name.rfind('.') + 1);
        };
        return prefix(one) == prefix(other);
    }

    const LoweredNetwork& network_;
    const TargetSchema& target_;
    std::vector<Fix> fixes_;
};

}  // namespace

std::vector<Fix> fixesFor(const Problem& problem, const LoweredNetwork& network, const TargetSchema& target) {
    return Fixer(network, target).run(problem);
}

}  // namespace espalier
