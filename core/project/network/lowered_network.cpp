#include "core/base/text.h"
#include "core/project/network/lowering.h"

namespace espalier {

const LoweredLayer* LoweredNetwork::find(const std::string& name) const {
    const int index = wiring.indexOf(name);
    return index == kNoLayer ? nullptr : &layers[index];
}

void LoweredNetwork::report(Problem::Severity severity, int index, const std::string& message,
                            Problem::Cause cause) {
    const std::string opening =
        index == kNoLayer ? "" : fmt::format("{} {}: ", expanded[index].type, inQuotes(expanded[index].name));
    problems.push_back({.severity = severity, .message = opening + message, .layer = index, .cause = cause});
}

const Layer& LoweredNetwork::ownerOf(int index) const {
    const Layer& layer = expanded[index];
    return layer.share.empty() ? layer : expanded[wiring.indexOf(layer.share)];
}

SettingValues LoweredNetwork::settingsOf(int index) const {
    SettingValues values = expanded[index].settings;
    const SettingValues& inherited = ownerOf(index).settings;
    values.insert(inherited.begin(), inherited.end());
    return values;
}

int64_t LoweredNetwork::parameters() const {
    int64_t count = 0;
    for (const LoweredLayer& layer : layers) count += layer.parameters;
    return count;
}

Integers LoweredNetwork::trainableParameters() const {
    Integers counts(layers.size());
    for (const auto& [name, state] : program.states) {
        if (state.role == StateSpec::Role::Parameter && state.rateFactor != 0)
            counts[state.layer] += elementCount(state.shape);
    }
    for (int64_t& count : counts) count /= members;
    return counts;
}

void LoweredNetwork::requireSound() const {
    if (const Problem* error = firstError(problems)) throw Error("{}", error->message);
}

}  // namespace espalier
