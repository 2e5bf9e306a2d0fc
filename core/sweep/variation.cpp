#include "core/sweep/variation.h"

#include <algorithm>
#include <cmath>

#include "core/base/text.h"
#include "core/layers/catalogue.h"
#include "core/optim/optimizers.h"
#include "core/project/edits/layers.h"
#include "core/project/network/lowering.h"

namespace espalier {
namespace {

/// Null unless the layer has a width of its own, which is a number.
const Setting* widthSettingOf(const Layer& layer, const Definitions& definitions) {
    const LayerDefinition& definition = definitions.of(layer);
    for (const char* name : {"units", "filters"}) {
        const Setting* setting = findSetting(definition.settings, name);
        if (setting != nullptr && layer.share.empty() && !layer.bypass &&
            std::holds_alternative<int64_t>(Settings(definition.settings, layer.settings)[name]))
            return setting;
    }
    return nullptr;
}

int64_t widthOf(const Layer& layer, const Definitions& definitions) {
    return Settings(definitions.of(layer).settings, layer.settings)
        .integer(widthSettingOf(layer, definitions)->name);
}

/// The learning layers that a loss reads with no other between. The data fixes their widths.
std::vector<bool> headsOf(const Project& project, const Wiring& wiring, const Definitions& definitions) {
    std::vector<bool> isHead(project.network.size()), isPassed(isHead);
    for (auto index = wiring.order.rbegin(); index != wiring.order.rend(); ++index) {
        const Layer& layer = project.network[*index];
        const bool reachesLoss =
            isLoss(layer) ||
            std::ranges::any_of(wiring.readers[*index], [&](int reader) { return isPassed[reader]; });
        const bool learns = definitions.of(layer).hasParameters && !layer.bypass;
        isHead[*index] = reachesLoss && learns;
        isPassed[*index] = reachesLoss && !learns;
    }
    return isHead;
}

bool hasWeightDecay(const Choice& optimizer) {
    return findSetting(optimizerDefinition(optimizer.type).settings, "weight_decay") != nullptr;
}

}  // namespace

std::string Variation::text() const {
    Names parts;
    if (widthPower > 0) parts.push_back(fmt::format("{} times as wide", 1 << widthPower));
    if (widthPower < 0) parts.push_back(fmt::format("1/{} as wide", 1 << -widthPower));
    if (depth != 0) parts.push_back(counted(std::abs(depth), "layer") + (depth > 0 ? " more" : " fewer"));
    if (epochsFactor > 1) parts.push_back(fmt::format("{} times the epochs", epochsFactor));
    for (const auto& [name, value] :
         {std::pair{"rate", rate}, {"dropout", dropout}, {"weight decay", weightDecay}, {"L1", l1}}) {
        if (value) parts.push_back(fmt::format("{} {:g}", name, *value));
    }
    return parts.empty() ? "as it was" : fmt::format("{}", fmt::join(parts, ", "));
}

DesignSpace::DesignSpace(Project project, Schema schema)
    : project_(std::move(project)), schema_(std::move(schema)) {
    // Trained weights fit only the shapes that they have.
    if (!project_.training.startsAfresh()) return;
    findResizable();
    findLastStage();
}

bool DesignSpace::isSound(const Project& project) const {
    return firstError(lowerNetwork(project, schema_, Mode::Training).problems) == nullptr;
}

void DesignSpace::findResizable() {
    const Definitions definitions(project_.blocks);
    const std::vector<bool> isHead = headsOf(project_, Wiring(project_.network), definitions);
    for (size_t index = 0; index < isHead.size(); ++index) {
        const Layer& layer = project_.network[index];
        if (!isHead[index] && !layer.type.ends_with("_embedding") &&
            widthSettingOf(layer, definitions) != nullptr)
            resizable_.push_back(layer.name);
        if (!isHead[index] || layer.type != "dense" || layer.from.empty()) continue;
        head_ = layer.name;
        beforeHead_ = layer.from.front();
    }
    const auto width = [&](const std::string& name) { return widthOf(*project_.find(name), definitions); };
    // A wider code always rebuilds the input better, and defeats an autoencoder's purpose.
    if (!modelSchema(project_, schema_).target.isUsed() && !resizable_.empty()) {
        const int64_t code = width(std::ranges::min(resizable_, {}, width));
        if (code < width(std::ranges::max(resizable_, {}, width)))
            std::erase_if(resizable_, [&](const std::string& name) { return width(name) == code; });
    }
    const auto canBeWidened = [&](const Names& layers) {
        Project wider = project_;
        resize(wider, layers, 1);
        return isSound(wider);
    };
    if (!canBeWidened(resizable_))
        std::erase_if(resizable_, [&](const std::string& name) { return !canBeWidened({name}); });
    for (const std::string& name : resizable_) widest_ = std::max(widest_, width(name));
}

void DesignSpace::findLastStage() {
    const Wiring wiring(project_.network);
    const Definitions definitions(project_.blocks);
    for (const std::string& name : resizable_) {
        Names stage{name};
        bool isWhole = project_.find(name)->isBlock();
        for (int index = wiring.indexOf(name); !isWhole && wiring.readers[index].size() == 1;) {
            index = wiring.readers[index].front();
            const Layer& next = project_.network[index];
            isWhole = definitions.of(next).family == Family::Activation;
            if (!isWhole && !next.type.ends_with("_norm")) break;
            stage.push_back(next.name);
        }
        if (isWhole) lastStage_ = std::move(stage);
    }
}

void DesignSpace::resize(Project& project, const Names& layers, int power) const {
    const Definitions definitions(project_.blocks);
    for (const std::string& name : layers) {
        const Layer& layer = *project_.find(name);
        const Setting& setting = *widthSettingOf(layer, definitions);
        const double width = std::ldexp(static_cast<double>(widthOf(layer, definitions)), power);
        Scope(project).layer(name).settings[setting.name] =
            int64_t{std::llround(std::clamp(width, 1.0, setting.most))};
    }
}

void DesignSpace::deepen(Project& project, int depth) const {
    const Scope scope(project);
    const NameSet stage(lastStage_.begin(), lastStage_.end());
    if (depth < 0) removeLayers(scope, stage);
    std::string last = stage.empty() ? beforeHead_ : lastStage_.back();
    for (int added = 0; added < depth; ++added) {
        if (stage.empty()) {
            last = addLayers(scope, fragmentOf("dense"), {last, head_}).back();
            last = addLayers(scope, fragmentOf("relu"), {last, head_}).back();
        } else {
            last = addLayers(scope, copyOf(scope, stage), {last}).back();
        }
    }
}

Variation DesignSpace::simplified(Variation variation) const {
    const Training& training = project_.training;
    if (resizable_.empty()) variation.widthPower = 0;
    if (lastStage_.empty() && (variation.depth < 0 || head_.empty())) variation.depth = 0;
    if (!training.changes.empty()) variation.epochsFactor = 1;
    if (variation.rate == training.options().number("learning_rate")) variation.rate.reset();
    if (variation.l1 == training.options().number("l1")) variation.l1.reset();
    if (!hasWeightDecay(training.optimizer) ||
        variation.weightDecay ==
            Settings(optimizerDefinition(training.optimizer.type).settings, training.optimizer.settings)
                .number("weight_decay"))
        variation.weightDecay.reset();
    const auto wouldChange = [&](const Layer& layer) {
        return layer.type == "dropout" &&
               variation.dropout !=
                   Settings(layerDefinition(layer.type).settings, layer.settings).number("rate");
    };
    if (std::ranges::none_of(project_.network, wouldChange)) variation.dropout.reset();
    return variation;
}

Project DesignSpace::projectOf(const Variation& variation) const {
    Project project = project_;
    if (variation.widthPower != 0) resize(project, resizable_, variation.widthPower);
    deepen(project, variation.depth);
    for (Layer& layer : project.network) {
        if (variation.dropout && layer.type == "dropout") layer.settings["rate"] = *variation.dropout;
    }
    Training& training = project.training;
    if (variation.rate) training.settings["learning_rate"] = *variation.rate;
    if (variation.l1) training.settings["l1"] = *variation.l1;
    if (variation.weightDecay) training.optimizer.settings["weight_decay"] = *variation.weightDecay;
    for (const char* name : {"epochs", "patience"}) {
        if (variation.epochsFactor > 1)
            training.settings[name] =
                findSetting(trainingSettings(), name)
                    ->checked(variation.epochsFactor * training.options().integer(name));
    }
    return project;
}

}  // namespace espalier
