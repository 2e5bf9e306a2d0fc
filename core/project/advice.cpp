#include "core/project/advice.h"

#include <algorithm>

#include "core/layers/wording.h"
#include "core/project/expansion.h"

namespace espalier {
namespace {

using Cause = Problem::Cause;
constexpr auto kWarning = Problem::Severity::Warning;

/// A layer that was built is on no cycle, so a walk upstream from it ends.
bool isAtWork(const LoweredNetwork& network, int place) {
    return network.layers[place].output && !passesThrough(network.expanded[place]);
}

void warnOfIdleLayers(LoweredNetwork& network, const std::string& output) {
    std::vector<int> losses, outputs;
    for (int place = 0; place < std::ssize(network.expanded); ++place) {
        if (countsAsLoss(network.expanded[place])) losses.push_back(place);
        if (network.expanded[place].name == output) outputs.push_back(place);
    }
    const auto isUnwired = [&](int loss) { return !network.layers[loss].output; };
    if (losses.empty() || std::ranges::any_of(losses, isUnwired)) return;
    const std::vector<bool> trained = network.wiring.upstreamOf(losses);
    const std::vector<bool> predicts = network.wiring.upstreamOf(outputs);
    for (int place = 0; place < std::ssize(trained); ++place) {
        if (trained[place] || !isAtWork(network, place) ||
            (predicts[place] && network.layers[place].parameters == 0))
            continue;
        network.report(kWarning, place, "it reaches no loss, so it takes no part in training.",
                       Cause::ReachesNoLoss);
    }
}

void warnOfLinearPair(LoweredNetwork& network, int place) {
    const auto isLinear = [](const std::string& type) { return type == "identity" || type == "dropout"; };
    int before = makerOfInput(network, place);
    while (before != kNoLayer && isLinear(network.expanded[before].type))
        before = makerOfInput(network, before);
    // One that others read as well is of use to them, as the code of an autoencoder is.
    if (before == kNoLayer || network.expanded[before].type != "dense" ||
        network.wiring.readers[before].size() > 1)
        return;
    network.report(
        kWarning, place,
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

}  // namespace

int makerOfInput(const LoweredNetwork& network, int place) {
    do {
        if (network.expanded[place].from.empty()) return kNoLayer;
        place = network.wiring.placeOf(network.expanded[place].from.front());
    } while (place != kNoLayer && network.layers[place].output && passesThrough(network.expanded[place]));
    return place;
}

bool isFrozen(const LoweredNetwork& network, int layer) {
    const SettingValues settings = network.settingsOf(layer);
    const auto frozen = settings.find("frozen");
    return network.layers[layer].parameters > 0 && frozen != settings.end() && frozen->second == Value(true);
}

void addAdvice(LoweredNetwork& network, const Project& project) {
    const bool startsAfresh = project.training.startFrom.empty() && project.data.kind != "random";
    for (int place = 0; place < std::ssize(network.expanded); ++place) {
        if (!isAtWork(network, place)) continue;
        if (startsAfresh && isFrozen(network, place)) {
            network.report(
                kWarning, place,
                "it is frozen, but the project starts from no trained weights, so it stays random. "
                "Unfreeze it, or start from weights.",
                Cause::FrozenAtRandom);
        }
        const std::string& type = network.expanded[place].type;
        if (type == "dense") warnOfLinearPair(network, place);
        if (type == "softmax_cross_entropy") warnOfSquashing(network, place, "softmax");
        if (type == "binary_cross_entropy") warnOfSquashing(network, place, "sigmoid");
    }
    warnOfIdleLayers(network, project.output);
}

}  // namespace espalier
