#include "core/project/templates.h"

#include <algorithm>

#include "core/layers/wording.h"

namespace espalier {
namespace {

/// Adds a layer that reads the one before it.
void append(Project& project, std::string name, std::string type, SettingValues settings = {}) {
    Layer layer{.name = std::move(name), .type = std::move(type), .settings = std::move(settings)};
    if (!project.network.empty()) layer.from = {project.network.back().name};
    project.network.push_back(std::move(layer));
}

void appendHead(Project& project, const DataOutline& data) {
    append(project, "out", "dense", {{"units", "auto"}});
    append(project, "loss", data.schema.target.isClass() ? "softmax_cross_entropy" : "mean_squared_error");
}

/// About `steps` steps, in whole epochs.
void setTraining(Project& project, const DataOutline& data, int64_t batch, int64_t steps,
                 int64_t leastEpochs) {
    const int64_t stepsPerEpoch = (data.trainingSamples + batch - 1) / batch;
    project.training.schedule = {"cosine", {}};
    project.training.settings = {{"learning_rate", 0.003},
                                 {"batch_size", batch},
                                 {"epochs", std::clamp<int64_t>(steps / stepsPerEpoch, leastEpochs, 100)},
                                 {"seed", 1}};
}

void mlp(Project& project, const DataOutline& data) {
    const bool large = data.trainingSamples > 10'000;
    if (data.inputShape().size() > 1) append(project, "flat", "flatten");
    for (const std::string number : {"1", "2"}) {
        append(project, "dense" + number, "dense", {{"units", large ? 256 : 64}});
        append(project, "relu" + number, "relu");
    }
    append(project, "drop", "dropout", {{"rate", 0.1}});
    appendHead(project, data);
    setTraining(project, data, large ? 128 : 32, large ? 10'000 : 3000, 10);
}

void cnn(Project& project, const DataOutline& data) {
    int64_t side = std::min(data.inputShape()[1], data.inputShape()[2]);
    for (int stage = 1; stage <= 2 || side > 8; ++stage, side /= 2) {
        const std::string number = std::to_string(stage);
        append(project, "conv" + number, "conv2d",
               {{"filters", stage == 1 ? 32 : 64}, {"kernel", 3}, {"padding", "same"}});
        append(project, "relu" + number, "relu");
        append(project, "pool" + number, "max_pool2d", {{"size", 2}});
    }
    append(project, "flat", "flatten");
    append(project, "drop", "dropout", {{"rate", 0.25}});
    append(project, "hidden", "dense", {{"units", 128}});
    append(project, "hidden_relu", "relu");
    appendHead(project, data);
    setTraining(project, data, data.trainingSamples > 10'000 ? 128 : 32, 2500, 6);
}

bool isImage(const DataOutline& data) {
    const Shape& shape = data.inputShape();
    return shape.size() == 3 && std::min(shape[1], shape[2]) >= 4;
}

}  // namespace

const std::vector<Template>& templateCatalogue() {
    static const std::vector<Template> kCatalogue{
        {"cnn", "A small convolutional network, for images of at least 4×4.", isImage, cnn},
        {"mlp", "Two hidden layers, for tables or any other data.", [](const DataOutline&) { return true; },
         mlp},
    };
    return kCatalogue;
}

void applyTemplate(Project& project, const DataOutline& data, std::string_view name) {
    const auto suits = [&](const Template& candidate) { return candidate.suits(data); };
    const Template& chosen = name.empty() ? *std::ranges::find_if(templateCatalogue(), suits)
                                          : findType(templateCatalogue(), name, "template");
    if (!suits(chosen)) {
        throw Error("the template {} does not suit samples of shape {}. {} Choose another.", inQuotes(name),
                    describe(data.inputShape()), chosen.help);
    }
    project = {.data = std::move(project.data)};
    append(project, data.schema.inputs.front().name, "input");
    chosen.build(project, data);
}

}  // namespace espalier
