// One HTML page about a run, fit for a stranger: it holds no samples, paths or file names.
#include <QDate>

#include "core/analysis/explanations.h"
#include "core/analysis/verdict.h"
#include "core/base/text.h"
#include "core/data/table/table.h"
#include "core/exchange/export.h"
#include "core/exchange/report/figures.h"
#include "core/exchange/report/results.h"
#include "core/optim/optimizers.h"
#include "core/optim/schedules.h"
#include "core/pretrained/catalogue.h"
#include "core/tasks/class_figures.h"

namespace espalier {
namespace {

constexpr const char* kStyle =
    R"(body { font: 15px/1.5 Inter, system-ui, sans-serif; color: #1d2329; max-width: 900px; margin: 2em auto; padding: 0 1em; }
h2 { margin-top: 1.8em; border-bottom: 1px solid #dde2e7; }
table { border-collapse: collapse; margin: 0.8em 0; display: block; overflow-x: auto; font-variant-numeric: tabular-nums; }
th, td { padding: 3px 20px 3px 0; text-align: left; border-bottom: 1px solid #eef1f4; }
th, .muted { color: #5a6673; fill: #5a6673; font-weight: 400; }
.caution { color: #9a5b00; }
svg { max-width: 100%; font-size: 12px; }
rect { fill: #fff; stroke: #b6bfc8; }
path, polyline { fill: none; }
polyline { stroke-width: 2; stroke-linecap: round; stroke-linejoin: round; }
.wires { stroke: #7b8794; stroke-width: 1.5; } .grid { stroke: #eef1f4; }
.bar { fill: #0f7b5a; stroke: none; } .band { fill: #0072b2; opacity: 0.15; } .range { stroke: #0072b2; opacity: 0.25; stroke-width: 6; }
.dot { fill: #0072b2; } .mark { fill: none; stroke: #c85200; stroke-width: 2; }
.chosen { stroke: #0f7b5a; stroke-dasharray: 4; }
.training { stroke: #0072b2; color: #0072b2; } .validation { stroke: #c85200; color: #c85200; }
)";

std::string splitText(const DataSpec& data, const Dataset& dataset) {
    const Settings split = data.splitOptions();
    const bool isOrdered = split.flag("ordered") || dataset.binding.schema.inputs.front().traits().window > 0;
    const Table* cells = dataset.summary.table.get();
    std::string text = cells != nullptr && !cells->parts.empty() ? "The data came with a split of its own."
                       : isOrdered                               ? "The latest samples were held out."
                                   : fmt::format("Samples were held out at random, with the seed {}.",
                                                 split.integer("seed"));
    if (!dataset.samples.groups.empty()) text += " Copies, and samples of one group, stayed on one side.";
    if (dataset.ownTest) text += " The test set is a file or folder of its own.";
    return text + " Preprocessing was fitted on the training samples alone.";
}

/// Those that are switched off are left out.
void addSettingRows(TextRows& rows, const std::string& prefix, const std::vector<Setting>& definitions,
                    const SettingValues& values) {
    for (const Setting& setting : definitions) {
        const std::string value = toText(Settings(definitions, values)[setting.name]);
        std::string name = prefix + setting.name;
        std::ranges::replace(name, '_', ' ');
        if (value != "0" && value != "none" && value != "false" && value != "auto")
            rows.push_back({capitalised(name), value});
    }
}

std::string settingsTable(const Project& project, const Schema& schema) {
    const Training& training = project.training;
    TextRows rows{{"Setting", "Value"}};
    std::vector<Setting> general = trainingSettings();
    std::erase_if(general, [&](const Setting& setting) {
        return setting.name == "false_alarms" && !schema.target.isAnomaly();
    });
    addSettingRows(rows, "", general, training.settings);
    rows.push_back({"Optimiser", training.optimizer.type});
    addSettingRows(rows, "optimiser's ", optimizerDefinition(training.optimizer.type).settings,
                   training.optimizer.settings);
    rows.push_back({"Schedule", training.schedule.type});
    addSettingRows(rows, "schedule's ", scheduleDefinition(training.schedule.type).settings,
                   training.schedule.settings);
    std::vector<Setting> preprocessing = dataSettings(project.data.kind);
    std::erase_if(preprocessing, [](const Setting& setting) { return !canBeSwept("data." + setting.name); });
    SettingValues inForce = project.data.settings;
    inForce["bins"] = schema.inputs.front().traits().bins;
    addSettingRows(rows, "data's ", preprocessing, inForce);
    std::vector<Setting> changes = augmentSettings();
    std::erase_if(changes, [&](const Setting& setting) {
        return project.data.augment.empty() || !canAugment(project.data, setting.name);
    });
    addSettingRows(rows, "augmented by ", changes, project.data.augment);
    for (const MidRunChange& change : training.changes)
        rows.push_back({fmt::format("From step {}", change.step),
                        change.learningRate > 0 ? fmt::format("learning rate {}", change.learningRate)
                                                : counted(change.epochs, "epoch")});
    if (!training.pretrained.empty()) {
        rows.push_back({"Pretrained network", training.pretrained});
        for (const PretrainedNetwork& network : pretrainedCatalogue()) {
            if (network.type == training.pretrained) rows.push_back({"Its licence", network.licence});
        }
    }
    if (!training.startFrom.empty()) rows.push_back({"Starting weights", "those of an earlier model"});
    return table(rows);
}

std::string purposeOf(const Schema& schema) {
    const InputSchema& input = schema.inputs.front();
    Names targets;
    for (const TargetSchema* target : schema.targets()) {
        for (const ColumnSchema& column : target->columns) targets.push_back(column.name);
    }
    if (schema.target.isAnomaly())
        return fmt::format("A neural network that scores how unusual a sample is, from {}.",
                           input.kind().description(input));
    if (schema.target.isForecast())
        return fmt::format("A neural network that forecasts the next {} of {}, from {}.",
                           counted(schema.target.shape[0], "step"), listed(targets),
                           input.kind().description(input));
    if (!schema.target.isUsed())
        return fmt::format("A neural network that rebuilds {}.", input.kind().description(input));
    return fmt::format("A neural network that predicts {} from {}.",
                       schema.target.task == &detectionTask()      ? "the boxes of objects"
                       : schema.target.task == &segmentationTask() ? "a class for each pixel"
                       : targets.empty()                           ? "its target"
                                                                   : listed(targets),
                       input.kind().description(input));
}

std::string dataOutline(const Model& model, const Dataset* dataset) {
    const Schema& schema = model.schema;
    std::string html;
    if (dataset != nullptr) {
        const Split& split = dataset->binding.split;
        html += table({{"Training samples", "Validation", "Test"},
                       {figureText(static_cast<double>(split.trainingSamples())),
                        figureText(static_cast<double>(split.validation.size())),
                        figureText(static_cast<double>(dataset->testRows().size()))}}) +
                paragraph(splitText(model.project.data, *dataset));
    }
    TextRows rows{{"Name", "Role", "Holds"}};
    const auto kindOf = [](const ColumnSchema& column) {
        return column.categorical ? fmt::format("{} categories", column.categories.size())
               : column.text      ? "text"
               : column.date      ? "dates"
                                  : "numbers";
    };
    for (const InputSchema& input : schema.inputs) {
        const std::vector<ColumnSchema> columns = input.columns();
        if (columns.empty()) rows.push_back({input.name, "input", input.kind().outline(input)});
        for (const ColumnSchema& column : columns) rows.push_back({column.name, "input", kindOf(column)});
    }
    for (const TargetSchema* target : schema.targets()) {
        for (const ColumnSchema& column : target->isUsed() ? target->columns : std::vector<ColumnSchema>())
            rows.push_back({column.name, "target",
                            !target->classes.empty() ? counted(std::ssize(target->classes), "class")
                            : target->labels.empty() ? kindOf(column)
                                                     : "labels"});
    }
    if (schema.weight) rows.push_back({schema.weight->name, "weight", "numbers"});
    return html + table(rows);
}

std::string training(const ExportRequest& request) {
    const History<EpochRecord>& history = request.progress.history;
    if (history.empty()) return paragraph("No epoch has been trained here.");
    const auto* own = std::ranges::find(history, request.step, &EpochRecord::step);
    const int64_t chosen = own == history.end() ? 0 : own->epoch;
    const Metric& metric = request.model.schema.metric();
    return curvesSvg(history, &Score::loss, 1, "Loss", chosen) +
           curvesSvg(history, &Score::metric, metric.isShare ? 100 : 1,
                     capitalised(metric.title) + (metric.isShare ? " (%)" : ""), chosen) +
           fmt::format("<p><span class=\"training\">● Training</span> &nbsp; <span class=\"validation\">● "
                       "Validation</span> &nbsp; It trained for {}. The weights are those of {}.</p>\n",
                       counted(std::ssize(history), "epoch"),
                       chosen > 0 ? fmt::format("epoch {}", chosen) : fmt::format("step {}", request.step)) +
           settingsTable(request.model.project, request.model.schema);
}

}  // namespace

Encoded encodeReport(const ExportRequest& request, const std::string& stem) {
    const Model& model = request.model;
    std::shared_ptr<const Dataset> dataset;
    std::string remark;
    try {
        if (request.loadData) dataset = request.loadData();
    } catch (const Error& error) {
        remark = fmt::format("It has no results, as {}", error.what());
    }
    const LoweredNetwork network = lowerNetwork(model.project, model.schema, Mode::Inference);
    const int64_t parameters = network.parameters();
    TextRows own{{}};
    for (const auto& [key, value] : request.metadata) own.push_back({key, value});
    // The findings themselves name rows and files.
    const std::string caution =
        request.progress.cautions.empty()
            ? ""
            : paragraph(
                  fmt::format(
                      "These scores may be too good: the audit of the data has {} that would flatter them.",
                      counted(std::ssize(request.progress.cautions), "finding")),
                  "caution");
    return {
        fmt::format(
            R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{0}</title>
<style>
{1}</style>
<h1>{0}</h1>
{2}<h2>Results</h2>
{3}{4}<h2>Training</h2>
{5}<h2>Data</h2>
{6}<h2>Network</h2>
{7}{8}</html>
)",
            escaped(stem), kStyle,
            paragraph(purposeOf(model.schema)) +
                paragraph(
                    fmt::format("Written on {} by Espalier {}.",
                                QDate::currentDate().toString(Qt::ISODate).toStdString(), ESPALIER_VERSION),
                    "muted") +
                (own.size() > 1 ? table(own) : ""),
            caution,
            dataset ? resultsHtml(request, *dataset)
                    : paragraph("The data was not to hand, so there are no scores."),
            training(request), dataOutline(model, dataset.get()),
            paragraph(counted(parameters, "parameter") +
                      (network.members > 1
                           ? fmt::format(" in each of {} members, whose outputs are averaged. One is shown.",
                                         network.members)
                           : ".")),
            diagramSvg(model.project, network)),
        {},
        remark};
}

}  // namespace espalier
