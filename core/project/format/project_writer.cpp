#include "core/project/format/network_json.h"
#include "core/project/format/project_text.h"
#include "core/project/format/sweep_text.h"

namespace espalier {
namespace {

/// Data beside or just above a project moves with it; data further away stays where it is.
std::string pathText(const Path& path, const Path& folder) {
    if (folder.empty()) return storedPath(path);
    const Path relative = path.lexically_relative(folder);
    const auto levelsUp = std::count(relative.begin(), relative.end(), "..");
    const bool throughRoot = levelsUp + 1 >= std::distance(folder.begin(), folder.end());
    return storedPath(relative.empty() || levelsUp > 1 || throughRoot ? path : relative);
}

Json randomFieldJson(const RandomField& field) {
    if (field.features > 0) return {{"features", field.features}, {"active", field.shape[0]}};
    return field.classes > 0 ? Json{{"classes", field.classes}} : Json{{"shape", field.shape}};
}

Json pinnedJson(const PinnedSamples& pinned) {
    Json json{{"for", pinned.basis}};
    if (!pinned.columns.empty()) json["columns"] = pinned.columns;
    if (pinned.numbersEqualRows) json["equal_rows"] = "numbered";
    for (size_t part = 0; part < kPartNames.size(); ++part) {
        for (const uint64_t identity : pinned.parts[part])
            json[kPartNames[part]].push_back(fmt::format("{:016x}", identity));
    }
    return json;
}

Json dataJson(const DataSpec& data, const Path& folder) {
    Json json{{"kind", data.kind}};
    if (!data.path.empty()) json["path"] = pathText(data.path, folder);
    if (!data.testPath.empty()) json["test_path"] = pathText(data.testPath, folder);
    if (!data.annotations.empty()) json["annotations"] = pathText(data.annotations, folder);
    if (!data.encoding.empty()) json["encoding"] = data.encoding;
    if (!data.sheet.empty()) json["sheet"] = data.sheet;
    if (!data.input.empty()) json["input"] = data.input;
    if (!data.targets.empty())
        json["target"] = data.targets.size() == 1 ? Json(data.targets.front()) : Json(data.targets);
    addSettings(json, dataSettings(data.kind), data.settings);
    for (const auto& [name, field] : data.inputs) json["inputs"][name] = randomFieldJson(field);
    if (data.isDeclared()) json["target"] = randomFieldJson(data.randomTarget);
    for (const auto& [name, choices] : data.columns) {
        addSettings(json["columns"][name] = Json::object(), columnSettings(), choices);
    }
    for (const auto& [name, cells] : data.missingIn) json["columns"][name]["missing"] = cells;
    if (data.missing) json["missing"] = *data.missing;
    for (const std::string& sample : data.exclude) {
        const bool isLine = Json::accept(sample) && Json::parse(sample).is_number_unsigned() &&
                            Json::parse(sample).dump() == sample;
        json["exclude"].push_back(isLine ? Json::parse(sample) : Json(sample));
    }
    if (!data.merge.empty()) json["merge"] = data.merge;
    if (!data.addedClasses.empty()) json["added_classes"] = data.addedClasses;
    if (!data.labels.empty()) json["labels"] = Json::object_t(data.labels.begin(), data.labels.end());
    if (!data.augment.empty()) addSettings(json["augment"], augmentSettings(), data.augment);
    if (!data.split.empty()) addSettings(json["split"], splitSettings(), data.split);
    if (data.fold.count > 1) json["split"].update({{"folds", data.fold.count}, {"fold", data.fold.number}});
    if (!data.group.empty()) json["split"]["group"] = data.group;
    if (data.pinned) json["split"]["pinned"] = pinnedJson(*data.pinned);
    return json;
}

Json trainingJson(const Training& training, const Path& folder) {
    Json json{{"optimizer", optimizerJson(training.optimizer)},
              {"schedule", scheduleJson(training.schedule)}};
    if (training.biasOptimizer) json["bias_optimizer"] = optimizerJson(*training.biasOptimizer);
    addSettings(json, trainingSettings(), training.settings);
    if (!training.pretrained.empty()) json["pretrained"] = training.pretrained;
    if (!training.startFrom.empty()) json["start_from"] = pathText(training.startFrom, folder);
    for (const auto& [step, learningRate, epochs] : training.changes) {
        Json& change = json["changes"].emplace_back(Json{{"step", step}});
        if (learningRate > 0) change["learning_rate"] = learningRate;
        if (epochs > 0) change["epochs"] = epochs;
    }
    return json;
}

}  // namespace

std::string formatProject(const Project& project, const Path& folder) {
    Json json{{"format", kProjectFormat},
              {"version", project.data.version},
              {"data", dataJson(project.data, folder)}};
    addNetwork(json, project);
    json["training"] = trainingJson(project.training, folder);
    if (project.sweep != SweepSpec()) json["sweep"] = sweepJson(project.sweep);
    addLayout(json, project.layout);
    return formatJson(json);
}

std::string formatFragment(const Fragment& fragment) {
    Json json{{"format", kFragmentFormat}, {"version", kFragmentVersion}};
    addNetwork(json, fragment);
    addLayout(json, fragment.layout);
    return formatJson(json);
}

}  // namespace espalier
