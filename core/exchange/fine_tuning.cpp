#include "core/exchange/fine_tuning.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/data/new_project.h"
#include "core/layers/catalogue.h"
#include "core/project/edits/scope.h"
#include "core/project/network/lowering.h"

namespace espalier {
namespace {

constexpr const char* kScaled = "normalised";

bool isChannelCount(int64_t length) { return length == 1 || length == 3; }

/// As Keras has them. Only another program's model can.
bool takesChannelsLast(const Model& body) {
    const Shape& shape = body.schema.inputs.front().shape;
    return body.project.data.isDeclared() && shape.size() == 3 && !isChannelCount(shape[0]) &&
           isChannelCount(shape[2]);
}

/// The channels, height and width of the pictures that it takes.
Shape pictureOf(const Model& body) {
    const Shape& given = body.schema.inputs.front().shape;
    Shape shape = takesChannelsLast(body) ? permuted(given, {2, 0, 1}) : given;
    if (body.schema.inputs.size() != 1 || shape.size() != 3 || !isChannelCount(shape[0]))
        throw Error("only a network of grey or colour pictures can be fine-tuned. This one takes {}.",
                    describe(given));
    return shape;
}

/// The last dense layer on the way to the output.
const Layer& headOf(const Project& project) {
    const Layer* layer = project.output.empty() ? &*std::ranges::find_if(project.network, isLoss)
                                                : project.find(project.output);
    while (layer != nullptr && layer->type != "dense")
        layer = layer->from.empty() ? nullptr : project.find(layer->from.front());
    if (layer == nullptr)
        throw Error("this network does not end in a dense layer, so it has no head to replace. Cut it on the "
                    "canvas instead.");
    return *layer;
}

/// What read the input now reads this layer, which reads the input.
void insertAfterInput(Project& project, Layer added) {
    const auto input = std::ranges::find(project.network, "input", &Layer::type);
    added.from = {input->name};
    for (Layer& layer : project.network) std::ranges::replace(layer.from, input->name, added.name);
    project.network.insert(input + 1, std::move(added));
}

/// What read the input now reads it normalised.
void addNormalisation(Project& project, const Normalisation& chosen, Namer& namer) {
    if (chosen.mean == Numbers{0} && chosen.deviation == Numbers{1}) return;
    const auto input = std::ranges::find(project.network, "input", &Layer::type);
    const std::string pixels = input->name, mean = namer.uniqueName("mean"),
                      deviation = namer.uniqueName("deviation"), centred = namer.uniqueName("centred"),
                      scaled = namer.uniqueName(kScaled);
    for (Layer& layer : project.network) std::ranges::replace(layer.from, pixels, scaled);
    const auto constant = [](const std::string& name, const Numbers& values) {
        return Layer{
            name, "constant", {}, {}, {{"value", values}, {"shape", Shape{std::ssize(values), 1, 1}}}};
    };
    project.network.insert(input + 1, {constant(mean, chosen.mean),
                                       {centred, "subtract", {pixels, mean}},
                                       constant(deviation, chosen.deviation),
                                       {scaled, "divide", {centred, deviation}}});
}

}  // namespace

std::vector<Normalisation> normalisationsFor(const Model& body) {
    const int64_t channels = pictureOf(body).front();
    if (!body.project.data.isDeclared()) {
        const auto [mean, deviation] = body.schema.inputs.front().kind().channelScaling();
        return {{"own", "As the network was trained", mean, deviation}};
    }
    std::vector<Normalisation> all{
        {"imagenet",
         "ImageNet's mean and deviation, as in torchvision and timm",
         {0.485, 0.456, 0.406},
         {0.229, 0.224, 0.225}},
        {"none", "From 0 to 1", {0}, {1}},
        {"symmetric", "From −1 to 1", {0.5}, {0.5}},
        {"bytes", "From 0 to 255, for a Keras model that rescales them itself", {0}, {1 / 255.0}},
        {.type = "caffe",
         .help = "Blue first, from 0 to 255 less ImageNet's mean, as in Keras's ResNet and VGG",
         .mean = {103.939 / 255, 116.779 / 255, 123.68 / 255},
         .deviation = {1 / 255.0},
         .reversesChannels = true}};
    std::erase_if(all, [&](const Normalisation& one) { return std::ssize(one.mean) > channels; });
    return all;
}

DataSpec dataForBody(const Model& body, DataSpec pictures) {
    const Shape shape = pictureOf(body);
    headOf(body.project);
    if (!pictures.offers("size"))
        throw Error("fine-tuning takes a folder of pictures, or a table that names them.");
    pictures.settings["size"] = Integers{shape[1], shape[2]};
    pictures.settings["colour"] = shape[0] == 3 ? "rgb" : "grey";
    pictures.settings["scaling"] = "none";
    return pictures;
}

Project fineTuningProject(const Model& body, const FineTuning& choices, const DataSpec& data,
                          const Dataset& dataset) {
    const Schema& schema = dataset.binding.schema;
    if (schema.inputs.front().shape != pictureOf(body))
        throw Error("these images are {}, and cannot be resized to the {} that the network takes.",
                    describe(schema.inputs.front().shape), describe(pictureOf(body)));
    Project project{.data = spelledOut(data, dataset)};
    project.network = body.project.network;
    project.blocks = body.project.blocks;
    Namer namer(project);  // The old head's name stays taken, so that the new one gets none of its weights.
    const std::string features = headOf(body.project).from.front();
    const Wiring wiring(project.network);
    const std::vector<bool> kept = wiring.upstreamOf({wiring.indexOf(features)});
    std::erase_if(project.network, [&](const Layer& layer) { return !kept[wiring.indexOf(layer.name)]; });
    forEachLayer(project, [&](Layer& layer) {
        if (choices.freezes && !layer.isBlock() && layerDefinition(layer.type).hasParameters)
            layer.settings["frozen"] = true;
    });
    const std::vector<Normalisation> offered = normalisationsFor(body);
    const Normalisation chosen = choices.normalisation.empty()
                                     ? offered.front()
                                     : findType(offered, choices.normalisation, "normalisation");
    // Each goes straight after the input, so the last to be added comes first.
    if (takesChannelsLast(body))
        insertAfterInput(project, {.name = namer.uniqueName("channels_last"),
                                   .type = "permute",
                                   .settings = {{"order", Integers{1, 2, 0}}}});
    addNormalisation(project, chosen, namer);
    if (chosen.reversesChannels)
        insertAfterInput(project, {.name = namer.uniqueName("blue_first"),
                                   .type = "slice",
                                   .settings = {{"axis", 0}, {"start", 2}, {"stop", "edge"}, {"step", -1}}});
    const std::string head = namer.uniqueName("head");
    // From zeros, so that its first gradients do not wreck a body that is not frozen.
    project.network.push_back(
        {head,
         "dense",
         {features},
         {},
         {{"units", "auto"}, {"initializer", "zeros"}, {"rate_factor", choices.freezes ? 1.0 : 30.0}}});
    project.network.push_back({namer.uniqueName("loss"), schema.task().defaultLoss(), {head}});

    constexpr int64_t kBatchSize = 16, kSteps = 200;
    project.training = {
        .schedule = {"cosine"},
        .settings = {{"learning_rate", choices.freezes ? 0.01 : 1e-4}, {"batch_size", kBatchSize}},
        .startFrom = std::filesystem::absolute(choices.run).lexically_normal()};
    project.training.settings["epochs"] = std::clamp<int64_t>(
        divideUp(kSteps, project.training.stepsPerEpoch(dataset.binding.split.trainingSamples())), 5, 30);
    lowerNetwork(project, schema, Mode::Training).requireSound();
    return project;
}

}  // namespace espalier
