#include "core/pretrained/start.h"

#include "core/data/images/idx_files.h"
#include "core/data/new_project.h"
#include "core/data/scenes/scene_files.h"
#include "core/data/source.h"
#include "core/pretrained/download.h"
#include "core/pretrained/weights.h"
#include "core/project/network/blocks.h"
#include "core/project/network/costs.h"
#include "core/project/network/expansion.h"
#include "core/project/network/programs.h"
#include "core/project/scene_templates.h"
#include "core/project/series_templates.h"
#include "core/project/template_parts.h"
#include "core/project/text_templates.h"
#include "core/runtime/gpu_module.h"

namespace espalier {

namespace {

/// For a half of the picture's sides, a quarter and so on, the last layer of that size. The wide layers
/// that only serve a head of classes are passed over. Empty if the body has no such ladder.
Names skipsOf(const PretrainedNetwork& network) {
    constexpr int64_t kWidest = 512;
    const Schema schema = standInSchema(network);
    const LoweredNetwork lowered =
        lowerNetwork(pretrainedProject(network, {}, {schema, 1}), schema, Mode::Inference);
    Names skips;
    for (const Layer& layer : network.body.network) {
        const Tensor output = lowered.find(layer.name)->output;
        if (!output || output.rank() != 4 || output.shape()[1] > kWidest) continue;
        if (output.shape()[2] == divideUp(network.size, int64_t{2} << skips.size())) skips.emplace_back();
        if (!skips.empty() && output.shape()[2] == divideUp(network.size, int64_t{1} << skips.size()))
            skips.back() = layer.name;
    }
    return skips.size() < 3 || skips.size() > 6 ? Names() : skips;
}

void appendDecoderToBody(Project& project, const PretrainedNetwork& network, const DataOutline& outline) {
    const Names skips = skipsOf(network);
    if (outline.schema.target.task == &restorationTask())
        throw Error("a pretrained network knows objects, and is of no help in restoring pictures. Start "
                    "without one.");
    if (skips.empty())
        throw Error("{} keeps no fine detail, which masks and boxes need. Choose {}.", network.title,
                    suggestedPretrained(1, true).type);
    project.network.erase(std::ranges::find(project.network, skips.back(), &Layer::name) + 1,
                          project.network.end());
    project.output.clear();
    templates::appendDecoder(project, outline, skips);
    project.training.pretrained = network.type;
}

}  // namespace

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
    return !data.kind.empty() && data.offers("size") && data.task() != &restorationTask() &&
           !holdsIdx(data.path);
}

bool suitsData(const PretrainedNetwork& network, const DataSpec& data) {
    return network.readsText() ? !data.kind.empty() && data.offers("tokeniser") : canStartPretrained(data);
}

void requireSuited(const PretrainedNetwork& network, const DataSpec& data) {
    if (!suitsData(network, data))
        throw Error("{} takes {}.", network.title,
                    network.readsText() ? "a table with a column of text, or folders of .txt files"
                                        : "a folder of pictures, or a table that names them");
}

DataSpec dataForPretrained(const PretrainedNetwork& network, DataSpec data) {
    requireSuited(network, data);
    if (network.readsText()) {
        data.settings["tokeniser"] = network.type;
        return data;
    }
    // Masks and boxes are learnt at the size that their detail needs.
    if (!holdsScenes(data)) data.settings["size"] = Integers{network.size, network.size};
    data.settings["colour"] = "rgb";
    data.settings["scaling"] = "none";
    // Each view would take the body as long again.
    data.augment.clear();
    return data;
}

Schema standInSchema(const PretrainedNetwork& network) {
    const TargetSchema target = TargetSchema::ofClasses({"0", "1"});
    if (network.readsText()) {
        constexpr int64_t kPiecesInASentence = 16;
        TableInput table;
        table.texts = {{.name = "text",
                        .text = TextInput{.vocabulary = std::make_shared<Vocabulary>(
                                              Vocabulary{.pieces = Names(network.size)}),
                                          .mostWords = kPiecesInASentence}}};
        return {{{kMainInput, {kPiecesInASentence}, table}}, target};
    }
    ImageInput image;
    image.resized = true;
    return {{{kMainInput, {3, network.size, network.size}, image}}, target};
}

Project pretrainedProject(const PretrainedNetwork& network, DataSpec data, const DataOutline& outline) {
    Project project{network.body, std::move(data)};
    const Definitions definitions(project.blocks);
    for (Layer& layer : project.network) {
        if (definitions.of(layer).hasParameters) layer.settings["frozen"] = true;
    }
    if (network.readsText()) {
        templates::appendHeadForText(project, outline);
        project.training.pretrained = network.type;
        return project;
    }
    if (outline.schema.target.scene) {
        appendDecoderToBody(project, network, outline);
        return project;
    }
    if (outline.schema.target.isAnomaly()) {
        templates::appendDensityOfFeatures(project, outline);
        project.training.pretrained = network.type;
        return project;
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
    if (outline.schema.target.scene) {
        // A decoder has its own optimiser and plan.
        training.settings["learning_rate"] = training.options().number("learning_rate") / 10;
    } else {
        training.settings["learning_rate"] =
            training.pretrained.empty() ? 1e-4 : pretrainedNetwork(training.pretrained).tuningRate;
        training.settings["batch_size"] = kBatchSize;
        training.settings["epochs"] =
            std::clamp<int64_t>(kSteps / training.stepsPerEpoch(outline.trainingSamples), 2, 6);
    }
    training.changes.clear();
    training.startFrom = std::filesystem::absolute(run).lexically_normal();
}

bool suitsScenes(const PretrainedNetwork& network) { return !skipsOf(network).empty(); }

PretrainedNetwork suggestedPretrained(int64_t pictures, bool forScenes) {
    constexpr double kMostMultiplyAdds = 1e13;
    const auto excessOf = [&](const PretrainedNetwork& network) {
        if (network.readsText() || (forScenes && !suitsScenes(network))) return HUGE_VAL;
        double multiplyAdds = 0;
        const Schema schema = standInSchema(network);
        for (const Cost& cost : costsOfLayers(
                 lowerNetwork(pretrainedProject(network, {}, {schema, 1}), schema, Mode::Inference), 1))
            multiplyAdds += cost.multiplyAdds;
        return std::max(kMostMultiplyAdds, multiplyAdds * static_cast<double>(pictures));
    };
    return std::ranges::min(pretrainedCatalogue(), {}, excessOf);
}

double secondsForASample(const PretrainedNetwork& network) {
    const Schema schema = standInSchema(network);
    const Program program = predictionProgram(pretrainedProject(network, {}, {schema, 1}), schema);
    const Device device = Device().cpu();
    const int64_t batch = int64_t{device.threads} * (network.readsText() ? 16 : 1);
    const std::unique_ptr<Backend> backend = device.open();
    for (const auto& [name, spec] : program.states)
        backend->write(name, {spec.shape, std::vector<float>(elementCount(spec.shape))});
    const std::unique_ptr<Executable> executable = backend->compile(program, batch);
    executable->run();  // The first run also prepares the weights.
    const double start = steadySeconds();
    executable->run();
    return (steadySeconds() - start) / static_cast<double>(batch);
}

}  // namespace espalier
