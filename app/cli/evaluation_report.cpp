#include "app/cli/evaluation_report.h"

#include <cmath>

#include "app/cli/output.h"

namespace espalier::cli {
namespace {

Json standingJson(const Standing& standing, const Schema& schema) {
    Json json{{schema.metric().name, standing.score.value},
              {"interval", {standing.score.low, standing.score.high}}};
    for (const auto& [name, value] : standing.more) json[name] = value;
    return json;
}

}  // namespace

void Report::addFigures(const Outcomes& outcomes, const Schema& schema) {
    const Json standing = standingJson(schema.task().standingOf(outcomes.errors, outcomes), schema);
    for (const auto& [key, value] : standing.items()) {
        if (!json.contains(key)) json[key] = value;
    }
    const TaskReport report = schema.task().report(outcomes, schema.target);
    json.update(report.json);
    if (!report.summary.empty()) text += report.summary + '\n';
    if (!report.brief.empty()) text += '\n' + aligned(report.brief);
}

void Report::addVerdict(const Verdict& verdict, const Schema& schema) {
    json["verdict"] = {{"finding", verdict.findingName()},
                       {"overfits", verdict.overfits},
                       {"rare_classes", verdict.measure.weighsClasses},
                       {"text", verdict.headline()}};
    json["training"] = standingJson(verdict.onTraining, schema);
    if (!schema.target.isAnomaly()) json["constant"] = standingJson(verdict.constant, schema);
    json["linear"] = verdict.linear ? standingJson(*verdict.linear, schema) : Json();
    if (verdict.pca) json["pca"] = standingJson(*verdict.pca, schema);
    if (verdict.trees) json["trees"] = standingJson(*verdict.trees, schema);
    if (verdict.colour) json["colour"] = standingJson(*verdict.colour, schema);
    if (verdict.unchanged) json["unchanged"] = standingJson(*verdict.unchanged, schema);
    if (verdict.lastValue) json["last_value"] = standingJson(*verdict.lastValue, schema);
    if (verdict.seasonal)
        (json["seasonal"] = standingJson(*verdict.seasonal, schema))["rows"] = verdict.season;
    text += fmt::format("\n{}\n{}. {}\n", aligned(verdict.table(schema)), verdict.headline(),
                        verdict.explanation(schema));
}

}  // namespace espalier::cli
