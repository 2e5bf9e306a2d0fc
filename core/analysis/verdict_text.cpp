// A verdict in words.
#include "core/analysis/verdict.h"

namespace espalier {

const char* Verdict::findingName() const {
    return std::array{"no_better_than_constant", "no_better_than_last_value", "no_better_than_seasonal",
                      "no_better_than_linear", "better"}[static_cast<size_t>(finding)];
}

std::string Verdict::headline() const {
    const std::string main = std::array{
        "No better than the baseline", "No better than the last value", "No better than the last season",
        "No better than a linear model",
        linear ? "Better than a linear model" : "Better than the baseline"}[static_cast<size_t>(finding)];
    return overfits ? main + ", and it overfits" : main;
}

std::string Verdict::explanation(const Schema& schema) const {
    std::string text = std::array{
        "These samples do not show that it beats always giving the same answer.",
        "These samples do not show that it beats repeating the last known value.",
        "These samples do not show that it beats repeating the value of a season before.",
        "It has learnt something, but these samples do not show that a network was needed.",
        "Its lead is more than chance would give on this many samples."}[static_cast<size_t>(finding)];
    if (leadsWithinChance) text += " It is ahead, but by no more than chance could give.";
    if (!ahead.empty()) text += fmt::format(" {} is clearly ahead of it.", ahead);
    if (lastValue && schema.inputs.front().window == 0 && finding < Finding::NoBetterThanLinear)
        text += " The network does not see earlier values. If they are known when you predict, give the data "
                "a window.";
    text +=
        std::array{
            "",
            " Some classes are rare, so this goes by the mean of the classes' recalls, with each class given "
            "the same weight in the choice.",
            " The target has a long tail, so this goes by the factor by which a prediction is typically off.",
            " The targets may differ in unit, so each one's errors are divided by its spread."}
            [static_cast<size_t>(measure)];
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
    if (lastValue) all.emplace_back("Last value", *lastValue);
    if (seasonal) all.emplace_back(fmt::format("{} rows back", season), *seasonal);
    all.emplace_back("Constant", constant);
    return all;
}

std::string Verdict::measureName(const Schema& schema) const {
    return std::array{schema.target.isClass() ? "Accuracy" : "RMSE", "Mean recall", "Typical factor",
                      "Relative RMSE"}[static_cast<size_t>(measure)];
}

std::string Verdict::figure(double value, const Schema& schema) const {
    return measure == Measure::Factor ? "×" + figureText(value, 3) : metricText(value, schema);
}

TextRows Verdict::table(const Schema& schema) const {
    const bool hasAside = measure == Measure::MeanRecall || measure == Measure::Factor;
    TextRows rows{
        {"Model", measureName(schema), "95% interval", hasAside ? Verdict().measureName(schema) : ""}};
    for (const auto& [name, standing] : standings()) {
        const auto [value, low, high] = standing.leading;
        rows.push_back({name, figure(value, schema), figure(low, schema) + " to " + figure(high, schema),
                        hasAside ? metricText(standing.score.value, schema) : ""});
    }
    return rows;
}

}  // namespace espalier
