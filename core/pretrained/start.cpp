#include "core/pretrained/start.h"

#include "core/data/images/idx_files.h"
#include "core/data/new_project.h"
#include "core/data/source.h"
#include "core/pretrained/download.h"
#include "core/pretrained/weights.h"
#include "core/project/network/blocks.h"
#include "core/project/network/costs.h"
#include "core/project/network/expansion.h"
#include "core/project/network/programs.h"
#include "core/project/template_parts.h"
#include "core/runtime/gpu_module.h"

namespace espalier {

Project PretrainedStart::projectFor(const DataSpec& data, const Dataset& dataset) const {
    Project project = pretrainedProject(network, spelledOut(data, dataset),
                                        {dataset.binding.schema, dataset.binding.split.trainingSamples()});
    if (dataset.ownTest) project.data.split["test"] = 0.0;
    project.training.startFrom = file;
    return project;
}

std::optional<PretrainedStart> pretrainedStartFrom(const Path& file) {
    std::optional<PretrainedNetwork> network = recognisePretrained(file);
    if (!network) return {};
    const Path own = adopt(*network, file) ? Path() : std::filesystem::absolute(file).lexically_normal();
    return PretrainedStart{std::move(*network), own};
}

bool canStartPretrained(const DataSpec& data) {
    return !data.kind.empty() && data.offers("size") && !holdsIdx(data.path);
}

DataSpec dataForPretrained(const PretrainedNetwork& network, DataSpec pictures) {
    if (!canStartPretrained(pictures))
        throw Error("{} takes a folder of pictures, or a table that names them.", network.title);
    pictures.settings["size"] = Integers{network.size, network.size};
    pictures.settings["colour"] = "rgb";
    pictures.settings["scaling"] = "none";
    // Each view would take the body as long again.
    pictures.augment.clear();
    return pictures;
}

Schema standInSchema(const PretrainedNetwork& network) {
    ImageInput image;
    image.resized = true;
    return {{{kMainInput, {3, network.size, network.size}, image}}, TargetSchema::ofClasses({"0", "1"})};
}

Project pretrainedProject(const PretrainedNetwork& network, DataSpec data, const DataOutline& outline) {
    Project project{network.body, std::move(data)};
    const Definitions definitions(project.blocks);
    for (Layer& layer : project.network) {
        if (definitions.of(layer).hasParameters) layer.settings["frozen"] = true;
    }
    // The norm puts the features of any body on the scale that the learning rate suits.
    templates::append(project, "head_norm", "layer_norm");
    templates::append(project, "head_drop", "dropout", {{"rate", 0.2}});
    templates::appendHead(project, outline, "head", {{"initializer", "zeros"}});
    constexpr int64_t kBatchSize = 64, kSteps = 1000;
    project.training = {.schedule = {"cosine", {}},
                        .settings = {{"learning_rate", 0.001}, {"batch_size", kBatchSize}, {"seed", 1}},
                        .pretrained = network.type};
    project.training.settings["epochs"] =
        std::clamp<int64_t>(kSteps / project.training.stepsPerEpoch(outline.trainingSamples), 10, 50);
    if (!outline.schema.target.classes.empty()) project.training.settings["calibrate"] = true;
    return project;
}

void unfreezeLastBlocks(Project& project, const DataOutline& outline, const Path& run) {
    // Of the frozen layers' arithmetic.
    constexpr double kShare = 0.15, kRateOfHead = 3;
    const LoweredNetwork network = lowerNetwork(project, outline.schema, Mode::Training);
    network.requireSound();
    const std::vector<Cost> costs = costsOfLayers(network, 1);
    const Integers trainable = network.trainableParameters();
    std::map<std::string, double> frozenWork;
    double all = 0;
    for (size_t index = 0; index < costs.size(); ++index) {
        const double work =
            costs[index].parameters > 0 && trainable[index] == 0 ? costs[index].multiplyAdds : 0;
        frozenWork[pathOf(network.expanded[index].name).front()] += work;
        all += work;
    }
    if (all == 0) throw Error("this network has no frozen layers to unfreeze.");

    const Definitions definitions(project.blocks);
    const Wiring wiring(project.network);
    double freed = 0;
    for (const int index : std::views::reverse(wiring.order)) {
        Layer& layer = project.network[index];
        if (freed >= kShare * all) break;
        if (!definitions.of(layer).hasParameters) continue;
        // Small batches would spoil the statistics of a batch norm.
        if (layer.type == "batch_norm") {
            layer.settings["frozen"] = true;
        } else if (layer.settings.erase("frozen") > 0) {
            freed += frozenWork[layer.name];
        } else if (freed == 0) {
            layer.settings["rate_factor"] = kRateOfHead;
        }
    }
    if (freed == 0)
        throw Error(
            "its layers are frozen inside their blocks. Open the last blocks, and unfreeze them there.");

    constexpr int64_t kBatchSize = 16, kSteps = 500;
    Training& training = project.training;
    training.settings["learning_rate"] =
        training.pretrained.empty() ? 1e-4 : pretrainedNetwork(training.pretrained).tuningRate;
    training.settings["batch_size"] = kBatchSize;
    training.settings["epochs"] =
        std::clamp<int64_t>(kSteps / training.stepsPerEpoch(outline.trainingSamples), 2, 6);
    training.changes.clear();
    training.startFrom = std::filesystem::absolute(run).lexically_normal();
}

PretrainedNetwork suggestedPretrained(int64_t pictures) {
    constexpr double kMostMultiplyAdds = 1e13;
    const auto excessOf = [&](const PretrainedNetwork& network) {
        double multiplyAdds = 0;
        const Schema schema = standInSchema(network);
        for (const Cost& cost : costsOfLayers(
                 lowerNetwork(pretrainedProject(network, {}, {schema, 1}), schema, Mode::Inference), 1))
            multiplyAdds += cost.multiplyAdds;
        return std::max(kMostMultiplyAdds, multiplyAdds * static_cast<double>(pictures));
    };
    return std::ranges::min(pretrainedCatalogue(), {}, excessOf);
}

double secondsForAPicture(const PretrainedNetwork& network) {
    const Schema schema = standInSchema(network);
    const Program program = predictionProgram(pretrainedProject(network, {}, {schema, 1}), schema);
    const Device device = Device().cpu();
    const std::unique_ptr<Backend> backend = device.open();
    for (const auto& [name, spec] : program.states)
        backend->write(name, {spec.shape, std::vector<float>(elementCount(spec.shape))});
    const std::unique_ptr<Executable> executable = backend->compile(program, device.threads);
    executable->run();  // The first run also prepares the weights.
    const double start = steadySeconds();
    executable->run();
    return (steadySeconds() - start) / device.threads;
}

}  // namespace espalier
