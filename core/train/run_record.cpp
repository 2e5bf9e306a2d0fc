#include "core/train/run_record.h"

#include <algorithm>

#include <fmt/ranges.h>

#include "core/base/json.h"
#include "core/base/random.h"
#include "core/optim/optimizers.h"
#include "core/optim/schedules.h"
#include "core/project/format/project_text.h"
#include "core/project/network/blocks.h"
#include "core/train/curve.h"
#include "core/train/folder_lock.h"

namespace espalier {
namespace {

using Facts = std::map<std::string, std::string>;

uint64_t keyOf(const Split& split) {
    uint64_t key = 0;
    for (const Rows* part : {&split.training, &split.validation, &split.test}) {
        for (const int32_t row : *part) key = mix(key, row);
        key = mix(key, part->size());
    }
    return key;
}

/// With the keys of --set.
void flatten(const Json& json, const std::string& key, Facts& facts) {
    if (json.is_object()) {
        for (const auto& [name, member] : json.items())
            flatten(member, name == "type" ? key : fmt::format("{}.{}", key, name), facts);
    } else {
        facts[key] = json.is_string() ? json.get<std::string>() : compactJson(json);
    }
}

/// Defaults are spelt out, so that a value which is only written down is no difference.
void addSettingsOf(const std::string& key, const std::vector<Setting>& definitions,
                   const SettingValues& values, Facts& facts) {
    for (const Setting& setting : definitions)
        facts[key + '.' + setting.name] = toText(Settings(definitions, values)[setting.name]);
}

void addLayers(const std::string& key, const Diagram& diagram, const Definitions& definitions, Facts& facts) {
    if (!diagram.output.empty()) facts[key + " output"] = diagram.output;
    for (const Layer& layer : diagram.network) {
        const std::string own = key + '.' + layer.name;
        facts[own] = layer.kind() + (layer.bypass ? ", bypassed" : "");
        facts[own + ".from"] = fmt::format("{}", fmt::join(layer.from, ", "));
        facts[own + ".share"] = layer.share;
        addSettingsOf(own, definitions.of(layer).settings, layer.settings, facts);
        for (const auto& [setting, link] : layer.links)
            facts[fmt::format("{}.{}", own, setting)] = '$' + link;
        if (!layer.optimizer) continue;
        facts[own + ".optimizer"] = layer.optimizer->type;
        for (const auto& [name, value] : layer.optimizer->settings)
            facts[fmt::format("{}.optimizer.{}", own, name)] = toText(value);
    }
}

Facts factsOf(const RunRecord& run) {
    Project project = run.project;
    project.data.pinned.reset();  // The rows held out are compared as a whole.
    const Json json = parseJson(formatProject(project));
    Facts facts{{"device", run.progress.device.name()}, {"forked from", run.progress.origin}};
    for (const char* part : {"data", "training"}) flatten(json[part], part, facts);
    addSettingsOf("data", dataSettings(project.data.kind), project.data.settings, facts);
    addSettingsOf("data.split", splitSettings(), project.data.split, facts);
    addSettingsOf("training", trainingSettings(), project.training.settings, facts);
    addSettingsOf("training.optimizer", optimizerDefinition(project.training.optimizer.type).settings,
                  project.training.optimizer.settings, facts);
    addSettingsOf("training.schedule", scheduleDefinition(project.training.schedule.type).settings,
                  project.training.schedule.settings, facts);
    const Definitions definitions(project.blocks);
    addLayers("network", project, definitions, facts);
    for (const auto& [name, block] : project.blocks) addLayers("blocks." + name, block, definitions, facts);
    return facts;
}

/// "set 1" for the first that is met, and so on.
Names numbered(const std::vector<const RunRecord*>& runs, uint64_t RunRecord::* key) {
    std::map<uint64_t, size_t> numbers;
    Names names;
    for (const RunRecord* run : runs)
        names.push_back(fmt::format("set {}", numbers.emplace(run->*key, numbers.size() + 1).first->second));
    return names;
}

}  // namespace

RunRecord readRun(const Path& folder) {
    // First, so that a run which ends meanwhile is not taken for one that was left unfinished.
    const bool isLive = isLocked(folder);
    const auto saved = timeOfLastSave(folder);
    Checkpoint last = loadCheckpoint(checkpointPath(folder, Which::Last), Tensors::Skip);
    History<CurvePoint> curve = readCurve(folder, last.progress);
    if (!isLive) curve = curve.upTo(last.progress.step);
    const int64_t perEpoch = last.model.project.training.stepsPerEpoch(last.split.trainingSamples());
    return {folder,
            std::move(last.model.project),
            std::move(last.model.schema),
            std::move(last.progress),
            std::move(curve),
            perEpoch,
            last.fingerprint,
            keyOf(last.split),
            isLive,
            last.isImported(),
            saved,
            readNotes(folder)};
}

std::string RunRecord::name() const {
    if (!notes.name.empty()) return notes.name;
    // A trial's own folder does not say which sweep it is of.
    Path name = folder.filename();
    for (Path inner = folder;
         inner.filename().native().starts_with("trial-") || inner.filename().native().starts_with("fold-");) {
        inner = inner.parent_path();
        name = inner.filename() / name;
    }
    return name.string();
}

std::vector<SettingDifference> differencesAmong(const std::vector<const RunRecord*>& runs) {
    std::map<std::string, Names> table;
    for (size_t index = 0; index < runs.size(); ++index) {
        for (auto& [key, value] : factsOf(*runs[index]))
            table.try_emplace(key, runs.size()).first->second[index] = std::move(value);
    }
    std::vector<SettingDifference> differences{
        {"content of the data", numbered(runs, &RunRecord::fingerprint)},
        {"rows held out", numbered(runs, &RunRecord::splitKey)}};
    for (const auto& [key, values] : table) {
        // Of a layer that only one run has, its name is enough.
        const auto owner = table.find(key.substr(0, key.rfind('.')));
        const bool isAlone = owner != table.end() && owner->first != key &&
                             std::ranges::count(owner->second, "") + 1 >= std::ssize(runs);
        if (!isAlone) differences.push_back({key, values});
    }
    std::erase_if(differences, [](const SettingDifference& one) {
        return std::ranges::adjacent_find(one.values, std::not_equal_to()) == one.values.end();
    });
    return differences;
}

}  // namespace espalier
