#include "core/train/progress.h"

#include <utility>

#include "core/base/error.h"
#include "core/base/json.h"
#include "core/project/format/migration.h"

namespace espalier {
namespace {

/// JSON has no NaN; it is written as null.
double numberIn(const Json& json) { return json.is_null() ? std::nan("") : json.get<double>(); }

Json scoreJson(const Score& score) {
    Json json{{"samples", score.samples}, {"loss", score.loss}, {"metric", score.metric}};
    if (!score.others.empty()) json["others"] = score.others;
    return json;
}

Score readScore(const Json& json) {
    Score score{json.at("samples"), numberIn(json.at("loss")), numberIn(json.at("metric"))};
    for (const Json others = json.value("others", Json::object()); const auto& [name, value] : others.items())
        score.others[name] = numberIn(value);
    return score;
}

std::string scoreCells(const Score& score) {
    return score.samples == 0 ? "," : fmt::format("{},{}", score.loss, score.metric);
}

std::string otherCell(const Score& score, const std::string& name) {
    return score.others.contains(name) ? fmt::format("{}", score.others.at(name)) : "";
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
    const int64_t patience = training.patience();
    // Asking for more epochs renews the patience.
    const int64_t waited = std::ssize(history) - std::max(bestEpoch, plan.step / stepsPerEpoch);
    return step >= plan.epochs * stepsPerEpoch || (patience > 0 && waited >= patience);
}

bool isBetter(const Score& score, const Score& other, const Training& training) {
    const Metric* monitor = training.monitor();
    if (monitor == nullptr || score.of(*monitor) == other.of(*monitor)) return score.loss < other.loss;
    return monitor->higherIsBetter ? score.of(*monitor) > other.of(*monitor)
                                   : score.of(*monitor) < other.of(*monitor);
}

std::string formatProgress(const Progress& progress) {
    std::string text = compactJson({{"step", progress.step},
                                    {"seconds", progress.seconds},
                                    {"totals", progress.totals},
                                    {"best_epoch", progress.bestEpoch},
                                    {"device", progress.device.name()},
                                    {"threads", progress.device.threads},
                                    {"methods", progress.device.methods},
                                    {"cautions", progress.cautions},
                                    {"inherited_caution", progress.inheritedCaution},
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
        Json json = parseJson(text);
        migrateProgress(json);
        Progress progress{.step = json.at("step"),
                          .seconds = json.at("seconds"),
                          .bestEpoch = json.at("best_epoch"),
                          .device = {.type = deviceTypeNamed(json.at("device").get<std::string>()),
                                     .threads = json.at("threads"),
                                     .methods = json.at("methods")},
                          .cautions = json.at("cautions"),
                          .inheritedCaution = json.at("inherited_caution"),
                          .origin = json.at("origin")};
        for (const auto& total : json.at("totals").items())
            progress.totals[total.key()] = numberIn(total.value());
        for (const Json& record : json.at("history")) {
            progress.history.append({record.at("epoch"), record.at("step"), record.at("seconds"),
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

std::string metricsCsv(const History<EpochRecord>& history, const Schema& schema) {
    std::string text = fmt::format(
        "epoch,step,seconds,learning_rate,training_loss,training_{0},validation_loss,validation_{0}",
        schema.metric().name);
    const Score first = history.empty() ? Score() : history.front().training;
    for (const auto& [name, value] : first.others) text += fmt::format(",training_{0},validation_{0}", name);
    text += '\n';
    for (const EpochRecord& record : history) {
        text += fmt::format("{},{},{:.3f},{},{},{}", record.epoch, record.step, record.seconds,
                            record.learningRate, scoreCells(record.training), scoreCells(record.validation));
        for (const auto& [name, value] : first.others)
            text +=
                fmt::format(",{},{}", otherCell(record.training, name), otherCell(record.validation, name));
        text += '\n';
    }
    return text;
}

}  // namespace espalier
