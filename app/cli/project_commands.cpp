// new, check and layers.
#include <algorithm>

#include "app/cli/output.h"
#include "core/data/audit.h"
#include "core/data/files.h"
#include "core/data/images/idx_files.h"
#include "core/data/new_project.h"
#include "core/exchange/fine_tuning.h"
#include "core/exchange/import.h"
#include "core/layers/catalogue.h"
#include "core/layers/wording.h"
#include "core/project/costs.h"
#include "core/project/expansion.h"
#include "core/project/lowering.h"
#include "core/project/project_text.h"
#include "core/project/reference_page.h"
#include "core/train/pack.h"

namespace espalier::cli {
namespace {

using Cells = std::vector<std::vector<std::string>>;

const char* taskOf(const Schema& schema) { return schema.target.isClass() ? "classification" : "regression"; }

std::string taskText(const Dataset& dataset) {
    const Schema& schema = dataset.binding.schema;
    const std::string classes = schema.target.isClass() ? " into " + listed(schema.target.classes) : "";
    const std::string target =
        dataset.summary.targets.empty() ? "" : fmt::format("Target {}: ", listed(dataset.summary.targets));
    const Split& split = dataset.binding.split;
    return fmt::format("{}{}{}.\n{}: {} for training, {} for validation, {} for the test{}.\n", target,
                       taskOf(schema), classes, counted(dataset.summary.samples, "sample"),
                       split.trainingSamples(), split.validation.size(), dataset.testRows().size(),
                       dataset.ownTest ? " (from its own set)" : "");
}

Project withOverrides(const Project& project, const std::vector<std::string>& overrides) {
    return parseProject(formatProject(project), std::filesystem::current_path(), overrides);
}

DataSpec requestedData(const Arguments& arguments) {
    DataSpec spec = dataAt(arguments.data, arguments.templateName);
    const auto offers = [&](const char* setting) {
        return std::ranges::count(dataSettings(spec.kind), setting, &Setting::name) > 0;
    };
    const bool hasColumns =
        spec.hasTable() &&
        (spec.kind != "images" || !(std::filesystem::is_directory(spec.path) || holdsIdx(spec.path)));
    if (!hasColumns && !arguments.targets.empty())
        throw Error("{} is not a table, so it has no named columns. Leave out --target.",
                    named(arguments.data));
    if (!spec.hasTable() && !arguments.group.empty())
        throw Error("{} is not a table, so it has no named columns. Leave out --group.",
                    named(arguments.data));
    if (!arguments.task.empty() && !offers("task") &&
        !(spec.kind == "chess" && arguments.task == "regression"))
        throw Error("data of the kind {} does not allow {}. Leave out --task.", spec.kind, arguments.task);
    if (!arguments.input.empty() && spec.kind != "images" && spec.kind != "arrays") {
        throw Error("--input names an array, or a column of pictures' file names with their endings, and {} "
                    "has neither.",
                    named(arguments.data));
    }
    spec.targets = arguments.targets;
    spec.input = arguments.input;
    spec.sheet = arguments.sheet;
    spec.group = arguments.group;
    addMerges(arguments, spec);
    if (offers("task") && !arguments.task.empty()) spec.settings["task"] = arguments.task;
    if (arguments.window > 0) {
        if (!offers("window")) throw Error("only a table can be cut into windows. Leave out --window.");
        spec.settings["window"] = arguments.window;
    }
    if (!arguments.test.empty()) spec.testPath = dataAt(arguments.test).path;
    std::vector<std::string> ofData;
    std::ranges::copy_if(arguments.overrides, std::back_inserter(ofData),
                         [](const std::string& key) { return key.starts_with("data."); });
    return withOverrides({.data = spec}, ofData).data;
}

/// What `check` prints, in both its forms.
struct Report {
    Json json{{"data", Json::object()}, {"layers", Json::array()}, {"problems", Json::array()}};
    std::string text;
    std::vector<Problem> problems;

    void addSummary(const DataSummary& summary) {
        json["data"]["samples"] = summary.samples;
        json["data"]["left_out"] = summary.leftOut;
        Json& found = json["data"]["found"] = Json::object();
        for (const auto& [name, value] :
             {std::pair{"sheet", summary.sheet}, {"input", summary.input}, {"group", summary.group}}) {
            if (!value.empty()) found[name] = value;
        }
        for (const auto& [name, value] : summary.found) found[name] = toJson(value);
        std::string settings;
        for (const auto& item : found.items())
            settings += fmt::format("{}{} {}", settings.empty() ? "Read with " : ", ", item.key(),
                                    compactJson(item.value()));
        if (!settings.empty()) text += settings + ".\n\n";
        Json& columns = json["data"]["columns"] = Json::array();
        Cells table{{"column", "kind", "role", "missing", "values"}};
        for (const ColumnSummary& column : summary.columns) {
            columns.push_back({{"name", column.name},
                               {"kind", column.kindName()},
                               {"role", column.roleName()},
                               {"missing", column.missing}});
            table.push_back({column.name, column.kindName(), column.roleName(),
                             std::to_string(column.missing), column.values});
        }
        if (table.size() > 1) text += aligned(table) + '\n';
        problems = summary.problems;
    }

    void addDataset(const Dataset& dataset) {
        text += taskText(dataset) + '\n';
        addSummary(dataset.summary);
        const Split& split = dataset.binding.split;
        json["data"]["task"] = taskOf(dataset.binding.schema);
        json["data"]["classes"] = dataset.binding.schema.target.classes;
        json["data"]["split"] = {{"training", split.trainingSamples()},
                                 {"validation", split.validation.size()},
                                 {"test", dataset.testRows().size()}};
        const std::vector<std::array<int64_t, 3>> counts = classCounts(dataset);
        json["data"]["class_counts"] = counts;
        constexpr size_t kMostClassesShown = 50;
        Cells table{{"class", "training", "validation", "test"}};
        for (size_t code = 0; code < counts.size() && counts.size() <= kMostClassesShown; ++code) {
            table.push_back({dataset.binding.schema.target.classes[code]});
            for (const int64_t count : counts[code]) table.back().push_back(std::to_string(count));
        }
        if (table.size() > 1) text += aligned(table) + '\n';
    }

    void addNetwork(const Project& project, const Schema& schema) {
        const LoweredNetwork network = lowerNetwork(project, schema, Mode::Training);
        Cells table{{"layer", "type", "shape", "parameters", "multiply-adds"}};
        const std::vector<Cost> costs = costsOfLayers(network, 1);
        int64_t total = 0;
        for (size_t place = 0; place < network.expanded.size(); ++place) {
            const Layer& layer = network.expanded[place];
            if (layer.isBlock() && pathOf(layer.name).size() > 1) continue;
            const int64_t arithmetic = std::llround(costs[place].multiplyAdds);
            const auto& [output, parameters] = network.layers[place];
            const Shape shape = output ? withoutBatch(output.shape()) : Shape();
            json["layers"].push_back({{"name", layer.name},
                                      {"type", layer.type},
                                      {"shape", output ? Json(shape) : Json()},
                                      {"parameters", parameters},
                                      {"multiply_adds", arithmetic}});
            table.push_back({layer.name, layer.type, output ? describe(shape) : "?",
                             parameters > 0 ? std::to_string(parameters) : "",
                             arithmetic > 0 ? std::to_string(arithmetic) : ""});
            total += parameters;
        }
        text += fmt::format("{}\n{} in all.\n", aligned(table), counted(total, "parameter"));
        problems.insert(problems.end(), network.problems.begin(), network.problems.end());
    }

    bool hasError() const {
        return std::ranges::count(problems, Problem::Severity::Error, &Problem::severity) > 0;
    }
};

}  // namespace

int newProject(const Arguments& arguments) {
    if (isModelFile(arguments.from))
        throw Error("--from takes a run. Make one first: espalier-cli import {} -o RUN",
                    named(arguments.from));
    std::optional<Model> body;
    if (!arguments.from.empty())
        body = loadCheckpoint(checkpointPath(arguments.from, Which::Best), Tensors::Skip).model;
    const DataSpec spec = body ? dataForBody(*body, requestedData(arguments)) : requestedData(arguments);
    checkOutput(arguments.output, arguments.force, {spec.path, spec.testPath});
    const Dataset dataset = loadDataset(spec);
    const Project project = withOverrides(
        body ? fineTuningProject(*body, {arguments.from, arguments.normalisation, !arguments.unfrozen}, spec,
                                 dataset)
             : suggestProject(spec, dataset, arguments.templateName),
        arguments.overrides);
    lowerNetwork(project, dataset.binding.schema, Mode::Training).requireSound();
    saveProject(project, arguments.output);
    printProblems(dataset.summary.problems);
    const std::vector<std::string>& targets = dataset.summary.targets;
    printResult(arguments,
                {{"project", arguments.output},
                 {"target", targets.size() == 1 ? Json(targets.front()) : Json(targets)},
                 {"task", taskOf(dataset.binding.schema)}},
                fmt::format("{}Wrote {}.\n", taskText(dataset), named(arguments.output)));
    return 0;
}

int check(const Arguments& arguments) {
    Report report;
    try {
        const Project project = loadProject(arguments.project, arguments.overrides);
        const Dataset dataset = loadDataset(project.data);
        report.addDataset(dataset);
        report.addNetwork(project, dataset.binding.schema);
    } catch (const Error& error) {
        if (const auto* unusable = dynamic_cast<const UnusableData*>(&error))
            report.addSummary(unusable->summary);
        if (!report.hasError()) report.problems.push_back({Problem::Severity::Error, error.what()});
    }
    for (const Problem& problem : report.problems) {
        report.json["problems"].push_back({{"severity", problem.severityName()},
                                           {"message", problem.message},
                                           {"flatters_score", problem.flattersScore}});
    }
    printResult(arguments, report.json, report.text + (report.problems.empty() ? "No problems.\n" : ""));
    printProblems(report.problems);
    return report.hasError() ? 1 : 0;
}

int pack(const Arguments& arguments) {
    const Path file = arguments.project;
    Pack contents{file.stem().string(), loadProject(file), {}, arguments.withData};
    contents.runs = runsIn(runsFolder(file.parent_path(), contents.name));
    for (const std::string& run : arguments.runs) {
        const Path folder = std::filesystem::canonical(checkpointPath(run, Which::Last)).parent_path();
        const auto isSame = [&](const Path& other) { return std::filesystem::equivalent(folder, other); };
        if (std::ranges::none_of(contents.runs, isSame)) contents.runs.push_back(folder);
    }
    checkOutput(arguments.output, arguments.force,
                {file, contents.project.data.path, contents.project.data.testPath});
    writePack(contents, arguments.output);
    printResult(arguments, {{"file", arguments.output}, {"runs", contents.runs.size()}},
                fmt::format("Wrote {}, with {} and {} data.\n", named(arguments.output),
                            counted(std::ssize(contents.runs), "run"), arguments.withData ? "the" : "no"));
    return 0;
}

int layers(const Arguments& arguments) {
    Json list = Json::array();
    std::string text;
    for (const LayerDefinition& layer : layerCatalogue()) {
        Json settings = Json::array();
        Cells table;
        for (const Setting& setting : layer.settings) {
            settings.push_back({{"name", setting.name},
                                {"default", toJson(setting.fallback)},
                                {"allowed", setting.allowed()},
                                {"help", setting.help}});
            table.push_back({setting.name + " = " + toText(setting.fallback), setting.help});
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
