#include "app/cli/evaluation_report.h"

#include <cmath>

#include "app/cli/output.h"

namespace espalier::cli {
namespace {

std::string shareText(double share) { return std::isnan(share) ? "–" : fmt::format("{:.1f}%", 100 * share); }

Json standingJson(const Standing& standing, const Schema& schema) {
    Json json{{metricName(schema), standing.score.value},
              {"interval", {standing.score.low, standing.score.high}}};
    if (schema.target.isClass()) json["balanced_accuracy"] = standing.balancedAccuracy.value;
    return json;
}

Json confusionJson(const Outcomes& outcomes) {
    std::vector counts(outcomes.width, std::vector<int64_t>(outcomes.width));
    for (const auto& [cell, count] : confusionOf(outcomes)) counts[cell.first][cell.second] = count;
    return counts;
}

}  // namespace

void Report::addFigures(const Outcomes& outcomes, const Schema& schema) {
    for (const Json own = standingJson(Standing(outcomes.errors, outcomes), schema);
         const auto& [key, value] : own.items())
        if (!json.contains(key)) json[key] = value;
    if (!outcomes.areClasses()) {
        json["mae"] = outcomes.meanAbsoluteError;
        json["r2"] = rSquaredOf(outcomes);
        for (const auto& [rmse, meanAbsoluteError, rSquared] :
             schema.target.hasSeveralColumns() ? figuresByTarget(outcomes) : std::vector<TargetFigures>()) {
            json["targets"].push_back({{"name", schema.target.columns[json["targets"].size()].name},
                                       {"rmse", rmse.value},
                                       {"interval", {rmse.low, rmse.high}},
                                       {"mae", meanAbsoluteError},
                                       {"r2", rSquared}});
        }
        text += fitText(outcomes, schema) + '\n';
        return;
    }
    const std::vector<ClassFigures> figures = figuresByClass(outcomes);
    TextRows table{{"class", "samples", "recall", "precision"}};
    for (int32_t label = 0; label < std::ssize(figures); ++label) {
        const auto& [samples, precision, recall] = figures[label];
        const Ranking ranking = rankingOf(outcomes, label);
        json["classes"].push_back({{"name", schema.target.classes[label]},
                                   {"samples", samples},
                                   {"precision", precision},
                                   {"recall", recall},
                                   {"roc_auc", ranking.rocArea},
                                   {"average_precision", ranking.averagePrecision}});
        table.push_back(
            {schema.target.classes[label], std::to_string(samples), shareText(recall), shareText(precision)});
    }
    if (outcomes.width > Outcomes::kWidestKept) return;
    json["confusion"] = confusionJson(outcomes);
    text += '\n' + aligned(table);
}

void Report::addVerdict(const Verdict& verdict, const Schema& schema) {
    json["verdict"] = {{"finding", verdict.findingName()},
                       {"overfits", verdict.overfits},
                       {"rare_classes", verdict.hasRareClasses()},
                       {"text", verdict.headline()}};
    json["training"] = standingJson(verdict.onTraining, schema);
    json["constant"] = standingJson(verdict.constant, schema);
    json["linear"] = verdict.linear ? standingJson(*verdict.linear, schema) : Json();
    if (verdict.lastValue) json["last_value"] = standingJson(*verdict.lastValue, schema);
    if (verdict.seasonal)
        (json["seasonal"] = standingJson(*verdict.seasonal, schema))["rows"] = verdict.season;
    text += fmt::format("\n{}\n{}. {}\n", aligned(verdict.table(schema)), verdict.headline(),
                        verdict.explanation(schema));
}

}  // namespace espalier::cli
