// new, pack and layers.
#include <algorithm>

#include "app/cli/output.h"
#include "app/cli/progress_line.h"
#include "core/base/text.h"
#include "core/data/data_kind.h"
#include "core/data/io/files.h"
#include "core/data/new_project.h"
#include "core/exchange/fine_tuning.h"
#include "core/exchange/import.h"
#include "core/layers/catalogue.h"
#include "core/pretrained/start.h"
#include "core/project/format/project_text.h"
#include "core/project/format/reference_page.h"
#include "core/project/network/lowering.h"
#include "core/train/moving.h"
#include "core/train/pack.h"

namespace espalier::cli {
namespace {

Project withOverrides(const Project& project, const std::vector<std::string>& overrides) {
    return parseProject(formatProject(project), std::filesystem::current_path(), overrides);
}

DataSpec withOverriddenData(const DataSpec& spec, const Names& overrides) {
    Names ofData;
    std::ranges::copy_if(overrides, std::back_inserter(ofData),
                         [](const std::string& key) { return key.starts_with("data."); });
    return withOverrides({.data = spec}, ofData).data;
}

DataSpec requestedData(const NewArguments& arguments) {
    DataSpec spec = dataAt(arguments.data, arguments.templateName);
    if (spec.format().isSpreadsheet && !arguments.input.empty()) spec = picturesAt(spec.path);
    if (!arguments.recording.empty() || arguments.cut) {
        if (!spec.format().isSpreadsheet)
            throw Error("--recording and --cut are for a table with a row for each step, which {} is not.",
                        named(arguments.data));
        spec = asRecordings(spec);
        if (!arguments.recording.empty()) spec.settings["recording"] = arguments.recording;
        if (arguments.cut) spec.settings["cut"] = *arguments.cut;
    }
    if (!hasNamedColumns(spec) && !arguments.targets.empty())
        throw Error("{} is not a table, so it has no named columns. Leave out --target.",
                    named(arguments.data));
    if (!spec.hasTable() && !arguments.group.empty())
        throw Error("{} is not a table, so it has no named columns. Leave out --group.",
                    named(arguments.data));
    if (!arguments.task.empty() && !spec.offers("task") &&
        findTask(arguments.task) != dataKind(spec).onlyTask)
        throw Error("data of the kind {} does not allow {}. Leave out --task.", spec.kind, arguments.task);
    if (!arguments.input.empty() && !spec.format().hasPictures) {
        throw Error("--input names an array, or a column of pictures' file names, and {} "
                    "has neither.",
                    named(arguments.data));
    }
    spec.targets = arguments.targets;
    spec.input = arguments.input;
    spec.sheet = arguments.sheet;
    spec.group = arguments.group;
    if (!arguments.encoding.empty() && !spec.hasTable())
        throw Error("{} is not a table, so it has no encoding to choose. Leave out --encoding.",
                    named(arguments.data));
    if (!arguments.sheet.empty() && !spec.hasTable())
        throw Error("{} is not a workbook. Leave out --sheet.", named(arguments.data));
    spec.encoding = arguments.encoding;
    addMerges(arguments.merges, spec);
    const std::string task =
        arguments.task.empty() && arguments.horizon ? forecastTask().name() : arguments.task;
    if (task == forecastTask().name() && !spec.offers("horizon"))
        throw Error("only a table can be forecast, and {} is not read as one.", named(arguments.data));
    if (spec.offers("task") && !task.empty()) setTask(spec, task);
    if ((arguments.window || arguments.horizon) && !spec.offers("window"))
        throw Error("only a table can be cut into windows. Leave out --window and --horizon.");
    if (arguments.window) spec.settings["window"] = *arguments.window;
    if (arguments.horizon) spec.settings["horizon"] = *arguments.horizon;
    if (!arguments.test.empty()) spec.testPath = dataAt(arguments.test).path;
    return withOverriddenData(spec, arguments.overrides);
}

}  // namespace

int newProject(const NewArguments& arguments) {
    if (isModelFile(arguments.from))
        throw Error("--from takes a run. Make one first: espalier-cli import {} -o RUN",
                    named(arguments.from));
    std::optional<Model> body;
    if (!arguments.from.empty())
        body = loadCheckpoint(checkpointPath(arguments.from, Which::Best), Tensors::Skip).model;
    DataSpec spec = body ? dataForBody(*body, requestedData(arguments)) : requestedData(arguments);
    checkOutput(arguments.output, arguments.force, spec);
    std::optional<PretrainedStart> start;
    if (!arguments.pretrained.empty()) {
        start = pretrainedStartFor(arguments.pretrained, spec);
        spec = withOverriddenData(dataForPretrained(start->network, spec), arguments.overrides);
    }
    const Dataset dataset = loadDataset(spec, ProgressLine("Reading the data").callback());
    for (const auto& [label, into] : spec.merge) requireMerged({label}, mergedIn(dataset));
    // The list of exclusions has its marks by now.
    Names overrides = arguments.overrides;
    std::erase_if(overrides, [](const std::string& key) { return key.starts_with("data.exclude="); });
    const Project project = withOverrides(
        body ? fineTuningProject(*body, {arguments.from, arguments.normalisation, !arguments.unfrozen}, spec,
                                 dataset)
        : start ? start->projectFor(spec, dataset)
                : suggestProject(spec, dataset, arguments.templateName),
        overrides);
    lowerNetwork(project, dataset.binding.schema, Mode::Training).requireSound();
    saveProject(project, arguments.output);
    printProblems(dataset.summary.problems);
    if (dataset.summary.isSeries && !project.data.settings.contains("horizon"))
        printProblems({{Problem::Severity::Note,
                        fmt::format("To forecast several steps of this series at once, add --horizon {}.",
                                    dataset.summary.usualHorizon)}});
    if (project.training.startsAfresh() && arguments.templateName.empty() && canStartPretrained(spec) &&
        !dataset.samples.scenes && dataset.binding.schema.inputs.front().shape.front() == 3)
        printProblems(
            {{Problem::Severity::Note,
              fmt::format("Photographs are learnt far better from a pretrained network. Add --pretrained {}.",
                          suggestedPretrained(dataset.samples.count).type)}});
    const std::vector<std::string>& targets = dataset.summary.targets;
    printResult(arguments,
                {{"project", arguments.output},
                 {"target", targets.size() == 1 ? Json(targets.front()) : Json(targets)},
                 {"task", dataset.binding.schema.task().name()}},
                fmt::format("{}Wrote {}.\n", taskText(dataset), named(arguments.output)));
    return 0;
}

int pack(const PackArguments& arguments) {
    const Path file = arguments.project;
    Pack contents{file.stem().string(), openProject(file), {}, arguments.withData};
    contents.runs = runsIn(runsFolder(file.parent_path(), contents.name));
    for (const std::string& run : arguments.runs) {
        const Path folder = std::filesystem::canonical(checkpointPath(run, Which::Last)).parent_path();
        const auto isSame = [&](const Path& other) { return std::filesystem::equivalent(folder, other); };
        if (std::ranges::none_of(contents.runs, isSame)) contents.runs.push_back(folder);
    }
    checkOutput(arguments.output, arguments.force, contents.project.data, {file});
    writePack(contents, arguments.output);
    printResult(arguments, {{"file", arguments.output}, {"runs", contents.runs.size()}},
                fmt::format("Wrote {}, with {} and {} data.\n", named(arguments.output),
                            counted(std::ssize(contents.runs), "run"), arguments.withData ? "the" : "no"));
    return 0;
}

int layers(const LayersArguments& arguments) {
    Json list = Json::array();
    std::string text;
    for (const LayerDefinition& layer : layerCatalogue()) {
        Json settings = Json::array();
        TextRows table;
        for (const Setting& setting : layer.settings) {
            settings.push_back({{"name", setting.name},
                                {"default", toJson(setting.defaultValue)},
                                {"allowed", setting.allowed()},
                                {"help", setting.help}});
            table.push_back({setting.name + " = " + toText(setting.defaultValue), setting.help});
        }
        list.push_back({{"type", layer.type},
                        {"family", familyName(layer.family)},
                        {"help", layer.help},
                        {"settings", settings}});
        text += fmt::format("{}: {}\n{}", layer.type, layer.help, aligned(table));
    }
    printResult(arguments, {{"layers", list}}, arguments.markdown ? referencePage() : text);
    return 0;
}

}  // namespace espalier::cli
