#include "core/sweep/results.h"

#include <algorithm>
#include <cmath>

#include "core/data/io/files.h"
#include "core/data/table/values/cells.h"

namespace espalier {
namespace {

constexpr const char* kResults = "results.json";
constexpr std::array kStateNames{"finished", "unfinished", "dropped", "failed"};

Json spreadJson(const Spread& spread) { return {{"mean", spread.mean}, {"deviation", spread.deviation}}; }

/// JSON has null for NaN.
Spread readSpread(const Json& json) {
    const auto number = [&](const char* key) {
        return json.at(key).is_null() ? NAN : json.at(key).get<double>();
    };
    return {number("mean"), number("deviation")};
}

std::string csvOf(const SweepResults& results) {
    std::string text = "trial";
    for (const std::string& key : results.keys) text += "," + csvText(key);
    text += fmt::format(",validation_{0},{0}_deviation,epochs,parameters,state\n", results.scoreName());
    const auto cell = [](double value) { return std::isnan(value) ? "" : fmt::format("{:.6g}", value); };
    for (const Trial* trial : results.ranked()) {
        text += std::to_string(trial->number);
        for (const Value& value : trial->values) text += "," + csvText(toText(value));
        const Spread& score = results.scoreOf(*trial);
        text += fmt::format(",{},{},{},{},{}\n", cell(score.mean), cell(score.deviation), trial->epochs,
                            trial->parameters, kStateNames[static_cast<size_t>(trial->state)]);
    }
    return text;
}

Trial readTrial(const Json& json, const Names& keys) {
    const auto* state = std::ranges::find(kStateNames, json.at("state").get<std::string>());
    if (state == kStateNames.end()) throw Error("a trial's state is unknown here.");
    Trial trial{json.at("trial"),
                {},
                static_cast<Trial::State>(state - kStateNames.begin()),
                json.at("parameters"),
                json.at("rounds"),
                json.at("epochs"),
                readSpread(json.at("loss")),
                readSpread(json.at("metric")),
                json.at("failure")};
    for (const std::string& key : keys) trial.values.push_back(toValue(json.at("values").at(key)));
    return trial;
}

}  // namespace

std::string Trial::stateText() const {
    return kStateNames[static_cast<size_t>(state)] + (failure.empty() ? "" : ": " + failure);
}

std::string SweepResults::scoreText(const Trial& trial) const {
    const auto [mean, deviation] = scoreOf(trial);
    if (std::isnan(mean)) return "–";
    std::string text = isShare() ? fmt::format("{:.2f}%", 100 * mean) : figureText(mean);
    if (std::isnan(deviation)) return text;
    return text + " ± " + (isShare() ? fmt::format("{:.2f}", 100 * deviation) : figureText(deviation, 2));
}

std::vector<const Trial*> SweepResults::ranked() const {
    std::vector<const Trial*> order(trials.size());
    std::ranges::transform(trials, order.begin(), [](const Trial& trial) { return &trial; });
    std::ranges::stable_sort(order, {}, [&](const Trial* trial) {
        const auto lastIfNan = [](double value) { return std::isnan(value) ? HUGE_VAL : value; };
        return std::tuple(trial->state == Trial::State::Failed, -trial->rounds,
                          lastIfNan(scoreOf(*trial).mean * (higherIsBetter() ? -1 : 1)),
                          lastIfNan(trial->loss.mean));
    });
    return order;
}

const Trial* SweepResults::best() const {
    const std::vector<const Trial*> order = ranked();
    return !order.empty() && order.front()->state == Trial::State::Finished ? order.front() : nullptr;
}

bool SweepResults::lagsBehind(const SweepResults& other) const {
    const auto keepsUp = [](const Trial& own, const Trial& theirs) {
        return own.state == Trial::State::Failed ||
               (theirs.state != Trial::State::Failed && own.rounds >= theirs.rounds);
    };
    return trials.size() == other.trials.size() && !std::ranges::equal(trials, other.trials, keepsUp);
}

Json jsonOf(const SweepResults& results) {
    Json trials = Json::array();
    for (const Trial* trial : results.ranked()) {
        Json values = Json::object();
        for (size_t key = 0; key < results.keys.size(); ++key)
            values[results.keys[key]] = toJson(trial->values[key]);
        trials.push_back({{"trial", trial->number},
                          {"values", values},
                          {"state", kStateNames[static_cast<size_t>(trial->state)]},
                          {"parameters", trial->parameters},
                          {"rounds", trial->rounds},
                          {"epochs", trial->epochs},
                          {"loss", spreadJson(trial->loss)},
                          {"metric", spreadJson(trial->metric)},
                          {"failure", trial->failure}});
    }
    return {{"finished", results.finished},
            {"keys", results.keys},
            {"metric", results.metric != nullptr ? results.metric->name : ""},
            {"cautions", results.cautions},
            {"trials", trials}};
}

Path sweptProjectFile(const Path& folder) { return folder / "sweep.espalier"; }
Path bestProjectFile(const Path& folder) { return folder / "best.espalier"; }

bool isSweepFolder(const Path& folder) {
    return std::filesystem::exists(sweptProjectFile(folder)) && std::filesystem::exists(folder / kResults);
}

void saveResults(const SweepResults& results, const Path& folder) {
    Json json = jsonOf(results);
    json["fingerprint"] = results.fingerprint;
    writeFiles({{folder / kResults, formatJson(json)}, {folder / "trials.csv", csvOf(results)}});
}

SweepResults loadResults(const Path& folder) {
    return at(named(folder / kResults), [&] {
        try {
            const Json json = parseJson(readFile(folder / kResults, size_t{256} << 20));
            SweepResults results{json.at("keys"),
                                 findMetric(json.at("metric").get<std::string>()),
                                 {},
                                 json.at("cautions"),
                                 json.at("finished"),
                                 json.at("fingerprint")};
            for (const Json& trial : json.at("trials"))
                results.trials.push_back(readTrial(trial, results.keys));
            std::ranges::sort(results.trials, {}, &Trial::number);
            return results;
        } catch (const Json::exception& error) {
            throw Error("it is damaged ({}). Delete it; going on with the sweep writes it again.",
                        error.what());
        }
    });
}

}  // namespace espalier
