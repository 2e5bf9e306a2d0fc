#include "core/project/network/advice.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/project/network/expansion.h"

namespace espalier {
namespace {

using Cause = Problem::Cause;
constexpr auto kWarning = Problem::Severity::Warning;

/// A layer that was built is on no cycle, so a walk upstream from it ends.
bool isAtWork(const LoweredNetwork& network, int index) {
    return network.layers[index].output && !passesThrough(network.expanded[index]);
}

void warnOfIdleLayers(LoweredNetwork& network, const std::string& output) {
    std::vector<int> losses, outputs;
    for (int index = 0; index < std::ssize(network.expanded); ++index) {
        if (countsAsLoss(network.expanded[index])) losses.push_back(index);
        if (network.expanded[index].name == output) outputs.push_back(index);
    }
    const auto isUnwired = [&](int loss) { return !network.layers[loss].output; };
    if (losses.empty() || std::ranges::any_of(losses, isUnwired)) return;
    const std::vector<bool> trained = network.wiring.upstreamOf(losses);
    const std::vector<bool> predicts = network.wiring.upstreamOf(outputs);
    for (int index = 0; index < std::ssize(trained); ++index) {
        if (trained[index] || !isAtWork(network, index) ||
            (predicts[index] && network.layers[index].parameters == 0))
            continue;
        network.report(kWarning, index, "it reaches no loss, so it takes no part in training.",
                       Cause::ReachesNoLoss);
    }
}

void warnOfLinearPair(LoweredNetwork& network, int index) {
    const auto isLinear = [](const std::string& type) { return type == "identity" || type == "dropout"; };
    int before = makerOfInput(network, index);
    while (before != kNoLayer && isLinear(network.expanded[before].type))
        before = makerOfInput(network, before);
    // One that others read as well is of use to them, as the code of an autoencoder is.
    if (before == kNoLayer || network.expanded[before].type != "dense" ||
        network.wiring.readers[before].size() > 1)
        return;
    // A network that rebuilds its input squeezes it on purpose.
    const auto widthOf = [&](int layer) { return network.layers[layer].output.shape().back(); };
    const bool rebuilds = !network.heads.empty() && !network.head().target.isUsed();
    if (rebuilds && widthOf(before) < widthOf(index)) return;
    network.report(
        kWarning, index,
        fmt::format("it follows {} with no activation between them, so the two learn no more than one.",
                    inQuotes(network.expanded[before].name)),
        Cause::NoActivation);
}

void warnOfSquashing(LoweredNetwork& network, int loss, std::string_view function) {
    const int before = makerOfInput(network, loss);
    if (before == kNoLayer || network.expanded[before].type != function) return;
    network.report(
        kWarning, before,
        fmt::format("{} applies a {} itself, and a second one slows learning and flattens the probabilities.",
                    inQuotes(network.expanded[loss].name), function),
        Cause::SquashedTwice);
}

void warnOfUnreadColumns(LoweredNetwork& network, const InputSchema& input) {
    const Graph& graph = *network.program.graph;
    const std::vector<bool> isRead = graph.ancestors({network.objective.id});
    std::set<std::string> feeds;
    for (NodeId id = 0; id < graph.size(); ++id) {
        if (const auto* fed = graph[id].as<op::Input>(); fed != nullptr && isRead[id])
            feeds.insert(fed->name);
    }
    Names unread;
    for (const InputVariable& variable : input.variables()) {
        if (!feeds.contains(variable.feed) && !feeds.contains(variable.furtherFeed))
            unread.push_back(variable.name);
    }
    if (!unread.empty())
        network.report(
            kWarning, kNoLayer,
            fmt::format(
                "No layer reads {}. Start from a template, or add an input that has it as its columns.",
                listed(unread)));
}

}  // namespace

int makerOfInput(const LoweredNetwork& network, int index) {
    do {
        if (network.expanded[index].from.empty()) return kNoLayer;
        index = network.wiring.indexOf(network.expanded[index].from.front());
    } while (index != kNoLayer && network.layers[index].output && passesThrough(network.expanded[index]));
    return index;
}

bool isFrozen(const LoweredNetwork& network, int layer) {
    const SettingValues settings = network.settingsOf(layer);
    const auto frozen = settings.find("frozen");
    return network.layers[layer].parameters > 0 && frozen != settings.end() && frozen->second == Value(true);
}

bool whitens(const LoweredNetwork& network, int layer) {
    return !passesThrough(network.expanded[layer]) &&
           network.settingsOf(layer)["initializer"] == Value("whitening");
}

void addAdvice(LoweredNetwork& network, const Project& project, const Schema& schema) {
    const bool startsAfresh = project.training.startsAfresh() && !project.data.isDeclared();
    for (int index = 0; index < std::ssize(network.expanded); ++index) {
        if (!isAtWork(network, index)) continue;
        if (startsAfresh && isFrozen(network, index) && !whitens(network, index)) {
            network.report(
                kWarning, index,
                "it is frozen, but the project starts from no trained weights, so it stays random. "
                "Unfreeze it, or start from weights.",
                Cause::FrozenAtRandom);
        }
        const std::string& type = network.expanded[index].type;
        if (type == "dense") warnOfLinearPair(network, index);
        if (type == "softmax_cross_entropy") warnOfSquashing(network, index, "softmax");
        if (type == "binary_cross_entropy") warnOfSquashing(network, index, "sigmoid");
    }
    warnOfIdleLayers(network, project.output);
    if (schema.hasText() && !network.heads.empty() && schema.precomputed.empty())
        warnOfUnreadColumns(network, schema.inputs.front());
}

}  // namespace espalier
