#include "core/project/template_parts.h"

#include <algorithm>
#include <cmath>

#include "core/layers/catalogue.h"
#include "core/project/network/stock_blocks.h"

namespace espalier::templates {

std::string append(Project& project, std::string name, std::string type, SettingValues settings,
                   std::vector<std::string> from) {
    if (from.empty() && !project.network.empty() && layerDefinition(type).mostInputs > 0)
        from = {project.network.back().name};
    project.network.push_back(
        {.name = name, .type = std::move(type), .from = std::move(from), .settings = std::move(settings)});
    return name;
}

std::string appendBlock(Project& project, const std::string& name, const std::string& block, int64_t filters,
                        Names from) {
    if (from.empty()) from = {project.network.back().name};
    project.blocks[block] = stockBlocks().at(block);
    project.network.push_back({.name = name,
                               .type = kBlockType,
                               .from = std::move(from),
                               .settings = {{"filters", filters}},
                               .block = block});
    return name;
}

void appendEncoderBlock(Project& project, const std::string& prefix, int64_t width) {
    std::string stream = project.network.back().name;
    append(project, prefix + "norm1", "layer_norm");
    const std::vector attended{stream, append(project, prefix + "attention", "attention")};
    stream = append(project, prefix + "add1", "add", {}, attended);
    append(project, prefix + "norm2", "layer_norm");
    append(project, prefix + "widen", "dense", {{"units", 2 * width}});
    append(project, prefix + "gelu", "gelu");
    const std::vector mixed{stream, append(project, prefix + "narrow", "dense", {{"units", width}})};
    append(project, prefix + "add2", "add", {}, mixed);
}

void appendLoss(Project& project, const DataOutline& data) {
    append(project, "loss", data.schema.task().defaultLoss());
}

void appendColumnEmbeddings(Project& project, const DataOutline& data, const std::string& input) {
    const InputTraits traits = data.traits();
    Names parts;
    if (!traits.numberNames.empty())
        parts.push_back(append(project, "numbers", "number_embedding", {}, {input}));
    if (traits.categories > 0)
        parts.push_back(append(project, "categories", "category_embedding", {}, {input}));
    if (parts.size() > 1) append(project, "columns", "concat", {}, parts);
}

void appendHead(Project& project, const DataOutline& data, const std::string& name, SettingValues settings) {
    const std::string body = project.network.back().name;
    settings["units"] = "auto";
    append(project, name, "dense", settings);
    appendLoss(project, data);
    for (int number = 2; const TargetSchema& further : data.schema.furtherTargets) {
        const std::string out = append(project, name + std::to_string(number), "dense", settings, {body});
        append(project, fmt::format("loss{}", number++), further.task->defaultLoss(), {},
               {out, further.field});
    }
}

void setTraining(Project& project, const DataOutline& data, int64_t batch, int64_t steps,
                 int64_t leastEpochs) {
    const int64_t stepsPerEpoch = (data.trainingSamples + batch - 1) / batch;
    const auto epochs = std::clamp<int64_t>(steps / stepsPerEpoch, leastEpochs, 100);
    project.training.schedule = {"cosine", {}};
    // Patience is long, since much of the gain comes late, as the rate falls.
    project.training.settings = {{"learning_rate", 0.003},
                                 {"batch_size", batch},
                                 {"epochs", epochs},
                                 {"patience", std::max<int64_t>(10, epochs * 2 / 5)},
                                 {"seed", 1}};
}

void updateUsedRowsIfMany(Project& project, int64_t sparseFeatures) {
    if (sparseFeatures >= kManySparseFeatures) project.network.back().optimizer = Choice{"row_adamax", {}};
}

double roughly(double value) {
    const double unit = std::pow(10, 1 - std::floor(std::log10(value)));
    return std::round(value * unit) / unit;
}

}  // namespace espalier::templates
