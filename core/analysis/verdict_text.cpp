// A verdict in words.
#include "core/analysis/verdict.h"

namespace espalier {

const char* Verdict::findingName() const {
    return std::array{"no_better_than_constant",
                      "no_better_than_last_value",
                      "no_better_than_seasonal",
                      "no_better_than_colour",
                      "no_better_than_unchanged",
                      "no_better_than_linear",
                      "better",
                      "no_better_than_pca",
                      "unlabelled"}[static_cast<size_t>(finding)];
}

std::string Verdict::headline() const {
    if (finding == Finding::Unlabelled)
        return fmt::format("It flags {:.1f}% of these samples", 100 * network.leading.value);
    const std::string rival = std::array{"the baseline",
                                         "the last value",
                                         "the last season",
                                         "colour alone",
                                         "the picture as it came",
                                         "a linear model",
                                         linear      ? "a linear model"
                                         : pca       ? "PCA"
                                         : colour    ? "colour alone"
                                         : unchanged ? "the picture as it came"
                                                     : "the baseline",
                                         "PCA"}[static_cast<size_t>(finding)];
    const std::string main = (finding == Finding::Better ? "Better than "
                              : leadsWithinChance        ? "Not clearly better than "
                                                         : "No better than ") +
                             rival;
    return overfits ? main + ", and it overfits" : main;
}

std::string Verdict::explanation(const Schema& schema) const {
    std::string text =
        std::array{"These samples do not show that it beats always giving the same answer.",
                   "These samples do not show that it beats repeating the last known value.",
                   "These samples do not show that it beats repeating the value of a season before.",
                   "These samples do not show that it beats classifying each pixel by its colour.",
                   "These samples do not show that it improves the pictures.",
                   "It has learnt something, but these samples do not show that a network was needed.",
                   "Its lead is more than chance would give on this many samples.",
                   "It finds anomalies, but these samples do not show that it ranks them better than "
                   "principal components do.",
                   "None of them is labelled as an anomaly, so they cannot show how many it would find."}
            [static_cast<size_t>(finding)];
    if (schema.target.calibration.repeatsLastValue)
        text += " The network's gain over the last value was not steady, so the model forecasts the last "
                "value, with a band.";
    if (const std::optional<Alarm>& alarm = schema.target.calibration.alarm; alarm && alarm->falseAlarms > 0)
        text += fmt::format(" The limit is set to flag {:g}% of normal samples.", 100 * alarm->falseAlarms);
    if (leadsWithinChance) text += " It is ahead, but by no more than chance could give.";
    if (!ahead.empty())
        text += fmt::format(" {} is ahead of it by more than chance, sample for sample.", ahead);
    if (beatsTrees) text += " The network is ahead of boosted trees by more than chance.";
    if (linearWins && ahead.empty()) text += " The linear model scores a little better.";
    if (lastValue && schema.inputs.front().traits().window == 0 && finding < Finding::NoBetterThanLinear)
        text += " The network does not see earlier values. If they are known when you predict, give the data "
                "a window.";
    if (!measure.reason.empty()) text += ' ' + measure.reason;
    if (schema.weight)
        text += " All were fitted with the rows' weights, but these scores count each row once.";
    if (lacksPictures) text += " So few pictures say little. Annotate more of them.";
    if (hasThreshold) text += " The threshold plays no part here.";
    if (fewGroups == 1)
        text += " All these samples are of one group, so they do not show how it does on others.";
    if (fewGroups > 1)
        text += fmt::format(" The samples are of only {} groups, which widens the intervals.", fewGroups);
    if (overfits)
        text +=
            fmt::format(" It scores {} on its training samples. Try more data, dropout or a smaller network.",
                        figure(onTraining.leading.value, schema));
    return text;
}

std::vector<std::pair<std::string, Standing>> Verdict::standings() const {
    std::vector<std::pair<std::string, Standing>> all{{"Network", network}};
    if (linear) all.emplace_back("Linear", *linear);
    if (trees) all.emplace_back("Boosted trees", *trees);
    if (lastValue) all.emplace_back("Last value", *lastValue);
    if (seasonal) all.emplace_back(fmt::format("{} rows back", season), *seasonal);
    if (colour) all.emplace_back("Colour alone", *colour);
    if (unchanged) all.emplace_back("Unchanged", *unchanged);
    if (pca) all.emplace_back("PCA", *pca);
    if (finding != Finding::Unlabelled) all.emplace_back("Constant", constant);
    return all;
}

std::string Verdict::figure(double value, const Schema& schema) const {
    if (measure.isShare)
        return finding == Finding::Unlabelled ? fmt::format("{:.1f}%", 100 * value)
                                              : fmt::format("{:.3f}", value);
    return measure.isFactor ? "×" + figureText(value, 3) : schema.metric().text(value);
}

TextRows Verdict::table(const Schema& schema) const {
    const bool hasAside = !measure.reason.empty() && !measure.replacesMetric;
    TextRows rows{
        {"Model", measure.title, "95% interval", hasAside ? capitalised(schema.metric().title) : ""}};
    for (const auto& [name, standing] : standings()) {
        const auto [value, low, high] = standing.leading;
        rows.push_back({name, figure(value, schema), figure(low, schema) + " to " + figure(high, schema),
                        hasAside ? schema.metric().text(standing.score.value) : ""});
    }
    return rows;
}

}  // namespace espalier
