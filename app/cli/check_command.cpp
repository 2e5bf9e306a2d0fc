// check.
#include "app/cli/output.h"
#include "app/cli/progress_line.h"
#include "core/data/audit.h"
#include "core/data/io/files.h"
#include "core/embedded/budget.h"
#include "core/project/format/project_text.h"
#include "core/project/network/costs.h"
#include "core/project/network/expansion.h"
#include "core/project/network/lowering.h"
#include "core/train/fork.h"
#include "core/train/moving.h"

namespace espalier::cli {
namespace {

/// What `check` prints, in both its forms.
struct CheckReport {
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
        TextRows table{{"column", "kind", "role", "missing", "values"}};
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
        json["data"]["task"] = dataset.binding.schema.task().name();
        const TargetSchema& target = dataset.binding.schema.target;
        json["data"]["classes"] = target.classNames();
        json["data"]["split"] = {{"training", split.trainingSamples()},
                                 {"validation", split.validation.size()},
                                 {"test", dataset.testRows().size()}};
        const std::vector<std::array<int64_t, 3>> counts = classCounts(dataset);
        json["data"]["class_counts"] = counts;
        constexpr size_t kMostClassesShown = 50;
        TextRows table{{"class", "training", "validation", "test"}};
        for (size_t code = 0; code < counts.size() && counts.size() <= kMostClassesShown; ++code) {
            table.push_back({dataset.binding.schema.target.classes[code]});
            for (const int64_t count : counts[code]) table.back().push_back(std::to_string(count));
        }
        if (table.size() > 1) text += aligned(table) + '\n';
    }

    void addNetwork(const Project& project, const Schema& schema) {
        const LoweredNetwork network = lowerNetwork(project, schema, Mode::Training);
        TextRows table{{"layer", "type", "shape", "parameters", "multiply-adds"}};
        const std::vector<Cost> costs = costsOfLayers(network, 1);
        for (size_t index = 0; index < network.expanded.size(); ++index) {
            const Layer& layer = network.expanded[index];
            if (layer.isBlock() && pathOf(layer.name).size() > 1) continue;
            const int64_t arithmetic = std::llround(costs[index].multiplyAdds);
            const auto& [output, parameters] = network.layers[index];
            const Shape shape = output ? withoutBatch(output.shape()) : Shape();
            json["layers"].push_back({{"name", layer.name},
                                      {"type", layer.type},
                                      {"shape", output ? Json(shape) : Json()},
                                      {"parameters", parameters},
                                      {"multiply_adds", arithmetic}});
            table.push_back({layer.name, layer.type, output ? describe(shape) : "?",
                             parameters > 0 ? std::to_string(parameters) : "",
                             arithmetic > 0 ? std::to_string(arithmetic) : ""});
        }
        text += fmt::format("{}\n{} in all.\n", aligned(table), counted(network.parameters(), "parameter"));
        problems.insert(problems.end(), network.problems.begin(), network.problems.end());
        if (hasError() || !hasBudget(project)) return;
        const Footprint footprint = footprintOf(project, schema);
        json.update({{"flash", footprint.flash}, {"ram", footprint.ram}});
        text += fmt::format("As int8 C, its weights take {} of flash, and it needs {} of RAM. With the code "
                            "and one input, allow {} and {}.\n",
                            kilobytesText(footprint.flash), kilobytesText(footprint.ram),
                            kilobytesText(footprint.flashNeeded()), kilobytesText(footprint.ramNeeded()));
        std::ranges::copy(excessesOf(footprint, project), std::back_inserter(problems));
    }

    bool hasError() const { return firstError(problems) != nullptr; }
};

}  // namespace

int check(const CheckArguments& arguments) {
    CheckReport report;
    try {
        const Project project = openProject(arguments.project, arguments.overrides);
        const Dataset dataset = loadDataset(project.data, ProgressLine("Reading the data").callback());
        report.addDataset(dataset);
        report.addNetwork(project, dataset.binding.schema);
        if (!report.hasError()) startOf(project, dataset);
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

}  // namespace espalier::cli
