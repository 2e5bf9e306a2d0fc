// One HTML page about a run, fit for a stranger: it holds no samples, paths or file names.
#include "core/analysis/verdict.h"
#include "core/base/text.h"
#include "core/exchange/export.h"
#include "core/exchange/report/figures.h"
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
.wires { stroke: #7b8794; stroke-width: 1.5; } .grid { stroke: #eef1f4; } .chosen { stroke: #0f7b5a; stroke-dasharray: 4; }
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

std::string results(const Model& model, const Dataset& dataset, const OnProgress& onProgress) {
    if (!canBeJudged(model) || dataset.binding.split.validation.empty())
        return paragraph(
            "There is no score, as there is no validation set or nothing to compare the output with.");
    const auto [outcomes, verdict] = assess(model, dataset, Part::Validation, {}, onProgress);
    const Schema& schema = model.schema;
    std::string html = fmt::format("<p><strong>{}.</strong> {}</p>\n", escaped(verdict.headline()),
                                   escaped(verdict.explanation(schema))) +
                       table(verdict.table(schema)) +
                       paragraph(fmt::format("On {}. The test set is not scored here.",
                                             counted(std::ssize(outcomes.rows), "validation sample")),
                                 "muted");
    if (model.threshold) html += paragraph(thresholdText(schema.target, *model.threshold));
    const TaskReport report = schema.task().report(outcomes, schema.target);
    return html + (report.summary.empty() ? "" : paragraph(report.summary)) +
           (report.table.empty() ? "" : table(report.table));
}

std::string dataOutline(const Schema& schema, const Dataset* dataset) {
    std::string html;
    if (dataset != nullptr) {
        const Split& split = dataset->binding.split;
        html += table({{"Training samples", "Validation", "Test"},
                       {std::to_string(split.trainingSamples()), std::to_string(split.validation.size()),
                        std::to_string(dataset->testRows().size())}});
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
    const Training& settings = request.model.project.training;
    const History<EpochRecord>& history = request.progress.history;
    if (history.empty()) return paragraph("No epoch has been trained here.");
    const auto* own = std::ranges::find(history, request.step, &EpochRecord::step);
    const int64_t chosen = own == history.end() ? 0 : own->epoch;
    const Metric& metric = request.model.schema.metric();
    return curvesSvg(history, &Score::loss, 1, "Loss", chosen) +
           curvesSvg(history, &Score::metric, metric.isShare ? 100 : 1,
                     capitalised(metric.title) + (metric.isShare ? " (%)" : ""), chosen) +
           fmt::format("<p><span class=\"training\">● Training</span> &nbsp; <span class=\"validation\">● "
                       "Validation</span> &nbsp; The weights are those of step {}.</p>\n",
                       request.step) +
           table({{"Optimiser", "Schedule", "Learning rate", "Batch size", "Epochs", "Seed"},
                  {settings.optimizer.type, settings.schedule.type,
                   toText(settings.options()["learning_rate"]), toText(settings.options()["batch_size"]),
                   std::to_string(history.size()), toText(settings.options()["seed"])}});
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
                    escaped(stem), kStyle, own.size() > 1 ? table(own) : "", caution,
                    dataset ? results(model, *dataset, request.onProgress)
                            : paragraph("The data was not to hand, so there are no scores."),
                    training(request), dataOutline(model.schema, dataset.get()),
                    paragraph(counted(parameters, "parameter") + '.'), diagramSvg(model.project, network)),
        {},
        remark};
}

}  // namespace espalier
