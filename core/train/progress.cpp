#include "core/train/progress.h"

#include <utility>

#include "core/graph/error.h"
#include "core/project/json.h"

namespace espalier {
namespace {

/// JSON has no NaN; it is written as null.
double numberIn(const Json& json) { return json.is_null() ? std::nan("") : json.get<double>(); }

Json scoreJson(const Score& score) {
    return {{"samples", score.samples}, {"loss", score.loss}, {"metric", score.metric}};
}

Score readScore(const Json& json) {
    return {json.at("samples"), numberIn(json.at("loss")), numberIn(json.at("metric"))};
}

std::string scoreCells(const Score& score) {
    return score.samples == 0 ? "," : fmt::format("{},{}", score.loss, score.metric);
}

}  // namespace

Numbers Progress::losses() const {
    Numbers losses;
    losses.reserve(history.size());
    for (const EpochRecord& record : history)
        losses.push_back(record.validation.samples > 0 ? record.validation.loss : record.training.loss);
    return losses;
}

bool Progress::isFinished(const Training& training, int64_t stepsPerEpoch) const {
    const MidRunChange plan = training.inForceAt(step);
    const int64_t patience = training.options().integer("patience");
    // Asking for more epochs renews the patience.
    const int64_t waited = std::ssize(history) - std::max(bestEpoch, plan.step / stepsPerEpoch);
    return step >= plan.epochs * stepsPerEpoch || (patience > 0 && waited >= patience);
}

bool isBetter(const Score& score, const Score& other, const Training& training) {
    const std::string_view monitor = training.options().word("monitor");
    if (monitor == "loss" || score.metric == other.metric) return score.loss < other.loss;
    return monitor == "accuracy" ? score.metric > other.metric : score.metric < other.metric;
}

std::string formatProgress(const Progress& progress) {
    std::string text = compactJson({{"step", progress.step},
                                    {"seconds", progress.seconds},
                                    {"totals", progress.totals},
                                    {"best_epoch", progress.bestEpoch},
                                    {"device", progress.device.name},
                                    {"threads", progress.device.threads},
                                    {"cautions", progress.cautions},
                                    {"origin", progress.origin}});
    // Epochs are printed one by one, as a tree of thousands would take megabytes at each checkpoint.
    text.pop_back();
    text += R"(, "history": [)";
    const char* separator = "\n";
    for (const EpochRecord& record : progress.history) {
        text += std::exchange(separator, ",\n");
        text += Json{{"epoch", record.epoch},
                     {"step", record.step},
                     {"seconds", record.seconds},
                     {"learning_rate", record.learningRate},
                     {"training", scoreJson(record.training)},
                     {"validation", scoreJson(record.validation)}}
                    .dump();
    }
    return text + "]}\n";
}

Progress parseProgress(std::string_view text) {
    try {
        const Json json = parseJson(text);
        Progress progress{.step = json.at("step"),
                          .seconds = json.at("seconds"),
                          .bestEpoch = json.at("best_epoch"),
                          .device = {json.at("device"), json.at("threads")},
                          .cautions = json.value("cautions", std::vector<std::string>()),
                          .origin = json.value("origin", "")};
        for (const auto& total : json.at("totals").items())
            progress.totals[total.key()] = numberIn(total.value());
        for (const Json& record : json.at("history")) {
            progress.history.push_back({record.at("epoch"), record.at("step"), record.at("seconds"),
                                        record.at("learning_rate"), readScore(record.at("training")),
                                        readScore(record.at("validation"))});
        }
        if (progress.step < 0 || progress.bestEpoch < 0 ||
            progress.bestEpoch > std::ssize(progress.history)) {
            throw Error("its record of progress contradicts itself. It is damaged.");
        }
        return progress;
    } catch (const Json::exception& error) {
        throw Error("its record of progress is damaged ({}).", error.what());
    }
}

std::string metricsCsv(const std::vector<EpochRecord>& history, const Schema& schema) {
    std::string text = fmt::format(
        "epoch,step,seconds,learning_rate,training_loss,training_{0},validation_loss,validation_{0}\n",
        metricName(schema));
    for (const EpochRecord& record : history) {
        text += fmt::format("{},{},{:.3f},{},{},{}\n", record.epoch, record.step, record.seconds,
                            record.learningRate, scoreCells(record.training), scoreCells(record.validation));
    }
    return text;
}

}  // namespace espalier
