#include "core/analysis/features.h"

#include "core/model/running.h"
#include "core/project/network/advice.h"
#include "core/project/network/frozen_prefix.h"
#include "core/project/network/strangeness.h"

namespace espalier {

std::string featureLayerOf(const Project& project, const Schema& schema) {
    const LoweredNetwork network = lowerNetwork(project, schema, Mode::Training);
    if (firstError(network.problems) != nullptr) return {};
    if (const std::optional<FrozenPrefix> prefix = frozenPrefixOf(project, schema);
        prefix && prefix->outputs.size() == 1 && network.find(prefix->outputs.front())->output.rank() == 2)
        return prefix->outputs.front();

    const std::vector<bool> predicts = network.program.graph->ancestors({network.head().output.id});
    int layer = kNoLayer;
    for (const int index : network.wiring.order) {
        if (network.expanded[index].type == "dense" && predicts[network.layers[index].output.id])
            layer = index;
    }
    const std::set<std::string> passedOver{"batch_norm", "dropout", "flatten", "identity", "layer_norm"};
    while (layer != kNoLayer) {
        layer = makerOfInput(network, layer);
        if (layer != kNoLayer && !passedOver.contains(network.expanded[layer].type)) break;
    }
    return layer == kNoLayer || network.expanded[layer].type == "input" ? "" : network.expanded[layer].name;
}

Array featuresAt(const std::string& layer, const Model& model, const Samples& samples, const Rows& rows,
                 const Device& device, const OnProgress& onProgress) {
    return valuesOf([&](const LoweredNetwork& network) { return featuresOf(network, layer); }, model, samples,
                    rows, device, onProgress);
}

Array valuesOf(const MakeTensor& makeTensor, const Model& model, const Samples& samples, const Rows& rows,
               const Device& device, const OnProgress& onProgress) {
    constexpr const char* kFeatures = "features";
    const auto makeProgram = [&](const Project& project, const Schema& schema) {
        LoweredNetwork network = lowerNetwork(project, schema, Mode::Inference);
        network.requireSound();
        network.program.outputs[kFeatures] = makeTensor(network);
        network.program.dropUnusedStates();
        return std::move(network.program);
    };
    Array all;
    runModel(
        model, makeProgram, samples, rows, device,
        [&](Executable& executable, size_t done) {
            const Array some = executable.output(kFeatures);
            all.shape = {std::ssize(rows), some.shape[1]};
            all.values.insert(all.values.end(), some.values.begin(), some.values.end());
            if (onProgress) onProgress(static_cast<double>(done) / static_cast<double>(rows.size()));
        },
        onProgress);
    return all;
}

}  // namespace espalier
