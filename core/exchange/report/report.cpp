// One HTML page about a run, fit for a stranger: it holds no samples, paths or file names.
#include <QDate>

#include "core/analysis/explanations.h"
#include "core/analysis/verdict.h"
#include "core/base/text.h"
#include "core/data/table/table.h"
#include "core/exchange/export.h"
#include "core/exchange/report/figures.h"
#include "core/optim/optimizers.h"
#include "core/optim/schedules.h"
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
.bar { fill: #0f7b5a; stroke: none; } .chosen { stroke: #0f7b5a; stroke-dasharray: 4; }
.training { stroke: #0072b2; color: #0072b2; } .validation { stroke: #c85200; color: #c85200; }
)";

std::string paragraph(const std::string& text, const char* style = "") {
    return fmt::format("<p class=\"{}\">{}</p>\n", style, escaped(text));
}

/// The first row is the heading.
std::string table(const TextRows& rows) {
    std::string html = "<table>\n";
    for (const Names& row : rows) {
        html += "<tr>";
        for (const std::string& cell : row)
            html += fmt::format("<{0}>{1}</{0}>", &row == rows.data() ? "th" : "td", escaped(cell));
        html += "</tr>\n";
    }
    return html + "</table>\n";
}

std::string scoresOn(Part part, const Model& model, const Dataset& dataset, const OnProgress& onProgress) {
    const auto [outcomes, verdict] = assess(model, dataset, part, {}, onProgress);
    const Schema& schema = model.schema;
    const TaskReport report = schema.task().report(outcomes, schema.target);
    return fmt::format(
               "<h3>On {}</h3>\n<p><strong>{}.</strong> {}</p>\n",
               counted(std::ssize(outcomes.rows), part == Part::Test ? "test sample" : "validation sample"),
               escaped(verdict.headline()), escaped(verdict.explanation(schema))) +
           table(verdict.table(schema)) + (report.summary.empty() ? "" : paragraph(report.summary)) +
           (report.table.empty() ? "" : table(report.table));
}

std::string importance(const Model& model, const Dataset& dataset, const OnProgress& onProgress) {
    constexpr size_t kMostColumns = 15;
    if (!model.schema.target.isUsed() || !hasColumns(model.schema)) return {};
    std::vector<Importance> ranking = permutationImportance(model, dataset, {}, onProgress);
    ranking.resize(std::min(ranking.size(), kMostColumns));
    std::vector<Bar> bars;
    bars.reserve(ranking.size());
    for (const Importance& one : ranking)
        bars.push_back({one.column, one.cost, model.schema.metric().text(one.cost)});
    return "<h2>The columns that matter most</h2>\n" +
           paragraph(
               fmt::format("Each column of the validation set was shuffled in turn. The bars show the {}.",
                           model.schema.task().importanceTitle())) +
           barsSvg(bars, "Importance");
}

std::string results(const ExportRequest& request, const Dataset& dataset) {
    const Model& model = request.model;
    if (!canBeJudged(model) || dataset.binding.split.validation.empty())
        return paragraph(
            "There is no score, as there is no validation set or nothing to compare the output with.");
    const auto third = [&](int index) -> OnProgress {
        return [&, index](double share) {
            if (request.onProgress) request.onProgress((index + share) / 3);
        };
    };
    std::string html = request.wasTested && !dataset.testRows().empty()
                           ? scoresOn(Part::Test, model, dataset, third(0))
                           : paragraph("The test set has not been scored. Validation scores guided the "
                                       "choice of weights, and are a little too good.",
                                       "muted");
    html += scoresOn(Part::Validation, model, dataset, third(1));
    if (model.threshold) html += paragraph(thresholdText(model.schema.target, *model.threshold));
    return html + importance(model, dataset, third(2));
}

std::string splitText(const DataSpec& data, const Dataset& dataset) {
    const Settings split = data.splitOptions();
    const bool isOrdered = split.flag("ordered") || dataset.binding.schema.inputs.front().traits().window > 0;
    const Table* cells = dataset.summary.table.get();
    std::string text = cells != nullptr && !cells->parts.empty() ? "The data came with a split of its own."
                       : isOrdered                               ? "The latest samples were held out."
                                   : fmt::format("Samples were held out at random, with the seed {}.",
                                                 split.integer("seed"));
    if (!dataset.samples.groups.empty()) text += " Copies, and samples of one group, stayed on one side.";
    if (dataset.ownTest) text += " The test set came apart from the rest.";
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

std::string settingsTable(const Project& project) {
    const Training& training = project.training;
    TextRows rows{{"Setting", "Value"}};
    addSettingRows(rows, "", trainingSettings(), training.settings);
    rows.push_back({"Optimiser", training.optimizer.type});
    addSettingRows(rows, "optimiser's ", optimizerDefinition(training.optimizer.type).settings,
                   training.optimizer.settings);
    rows.push_back({"Schedule", training.schedule.type});
    addSettingRows(rows, "schedule's ", scheduleDefinition(training.schedule.type).settings,
                   training.schedule.settings);
    std::vector<Setting> preprocessing = dataSettings(project.data.kind);
    std::erase_if(preprocessing, [](const Setting& setting) { return !canBeSwept("data." + setting.name); });
    addSettingRows(rows, "data's ", preprocessing, project.data.settings);
    addSettingRows(rows, "augmented by ", augmentSettings(), project.data.augment);
    for (const MidRunChange& change : training.changes)
        rows.push_back({fmt::format("From step {}", change.step),
                        change.learningRate > 0 ? fmt::format("learning rate {}", change.learningRate)
                                                : counted(change.epochs, "epoch")});
    if (!training.startFrom.empty()) rows.push_back({"Starting weights", "those of an earlier model"});
    return table(rows);
}

std::string purposeOf(const Schema& schema) {
    const InputSchema& input = schema.inputs.front();
    Names targets;
    for (const ColumnSchema& column : schema.target.columns) targets.push_back(column.name);
    if (!schema.target.isUsed())
        return fmt::format("A neural network that rebuilds {}.", input.kind().description(input));
    return fmt::format("A neural network that predicts {} from {}.",
                       targets.empty() ? "its target" : listed(targets), input.kind().description(input));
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
               : column.date      ? "dates"
                                  : "numbers";
    };
    for (const InputSchema& input : schema.inputs) {
        const std::vector<ColumnSchema> columns = input.columns();
        if (columns.empty()) rows.push_back({input.name, "input", input.kind().outline(input)});
        for (const ColumnSchema& column : columns) rows.push_back({column.name, "input", kindOf(column)});
    }
    const TargetSchema& target = schema.target;
    for (const ColumnSchema& column : target.isUsed() ? target.columns : std::vector<ColumnSchema>())
        rows.push_back(
            {column.name, "target",
             target.classes.empty() ? kindOf(column) : fmt::format("{} classes", target.classes.size())});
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
           settingsTable(request.model.project);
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
        fmt::format(R"(<!DOCTYPE html>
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
                        paragraph(fmt::format("Written on {} by Espalier {}.",
                                              QDate::currentDate().toString(Qt::ISODate).toStdString(),
                                              ESPALIER_VERSION),
                                  "muted") +
                        (own.size() > 1 ? table(own) : ""),
                    caution,
                    dataset ? results(request, *dataset)
                            : paragraph("The data was not to hand, so there are no scores."),
                    training(request), dataOutline(model, dataset.get()),
                    paragraph(counted(parameters, "parameter") + '.'), diagramSvg(model.project, network)),
        {},
        remark};
}

}  // namespace espalier
