// evaluate, threshold and predict.
#include "app/cli/evaluation_report.h"
#include "app/cli/output.h"
#include "app/cli/progress_line.h"
#include "core/analysis/anomalies.h"
#include "core/analysis/calibrating.h"
#include "core/analysis/explanations.h"
#include "core/analysis/forecast_fitting.h"
#include "core/analysis/scene_outcomes.h"
#include "core/base/text.h"
#include "core/data/io/files.h"
#include "core/data/new_project.h"
#include "core/data/table/values/cells.h"
#include "core/exchange/import.h"
#include "core/model/prediction_files.h"
#include "core/model/scene_prediction_files.h"
#include "core/system/signals.h"
#include "core/tasks/box_grid.h"
#include "core/tasks/class_figures.h"
#include "core/train/run_notes.h"

namespace espalier::cli {
namespace {

/// `outcomes` is null for a model that cannot be judged.
Report reportOf(const Model& model, Score score, const Outcomes* outcomes, const char* noun) {
    if (!model.schema.furtherTargets.empty()) score.others.clear();
    if ((model.threshold || model.schema.target.scene || !model.schema.furtherTargets.empty()) &&
        outcomes != nullptr)
        score.metric = model.schema.task().standingOf(outcomes->errors, *outcomes).score.value;
    Report report{scoreJson(score, model.schema),
                  fmt::format("{}: {}.\n", counted(score.samples, noun),
                              model.schema.target.hasSeveralColumns() && outcomes != nullptr
                                  ? fmt::format("loss {:.4g}", score.loss)
                                  : scoreText(score, model.schema))};
    if (model.threshold) {
        report.json["threshold"] = *model.threshold;
        report.text += thresholdText(model.schema.target, *model.threshold, model.costs) + '\n';
    }
    if (model.costs && outcomes != nullptr) {
        report.json["cost"] = model.costs->meanOf(*outcomes);
        report.text +=
            fmt::format("Here it costs {} a sample.\n", figureText(model.costs->meanOf(*outcomes)));
    }
    if (outcomes != nullptr) report.addFigures(*outcomes, model.schema);
    return report;
}

/// The first head's figures are at the top, and with several heads, each one's are under "heads".
Report reportOnEachHead(const Model& model, const std::function<Report(const Model&)>& reportOn) {
    if (model.schema.furtherTargets.empty()) return reportOn(model);
    Report all;
    for (size_t head = 0; const TargetSchema* target : model.schema.targets()) {
        const Report own = reportOn(model.withHeadFirst(head));
        if (head++ == 0) all.json = own.json;
        all.json["heads"][target->name()] = own.json;
        all.text += fmt::format("{}\nTarget {}\n{}",
                                all.text.empty() ? "The loss is that of all targets together.\n" : "",
                                inQuotes(target->name()), own.text);
    }
    return all;
}

/// Weights that were not a run's best when it ended, or are from an earlier release, are calibrated now.
void calibrateIfNeeded(Checkpoint& checkpoint) {
    Model& model = checkpoint.model;
    if (!checkpoint.isImported() && model.schema == model.schema.uncalibrated() &&
        needsCalibration(model, checkpoint.split))
        calibrate(model, ownDataOf(checkpoint), {});
}

Report reportOnOwnData(const Checkpoint& checkpoint, const EvaluateArguments& arguments,
                       const Names& merged) {
    const Model& model = checkpoint.model;
    const Dataset dataset = ownDataOf(checkpoint);
    requireMerged(merged, mergedIn(dataset));
    const bool test = !arguments.validation;
    const Part part = test ? Part::Test : Part::Validation;
    const Rows& rows = dataset.heldOutRows(part);
    if (rows.empty())
        throw Error("this run has no {}.",
                    test ? "test set. Score it on other data: espalier-cli evaluate RUN DATA"
                         : "validation set. Leave out --validation");
    const Score score = espalier::evaluate(model, dataset.samplesOf(part), rows, arguments.device,
                                           ProgressLine("Scoring").callback());
    if (test && isRunFolder(arguments.run) && arguments.which() == Which::Best)
        noteTested(arguments.run, checkpoint.progress.step);
    const char* noun = test ? "test sample" : "validation sample";
    if (!canBeJudged(model) || checkpoint.progress.step == 0) return reportOf(model, score, nullptr, noun);
    return reportOnEachHead(model, [&](const Model& head) {
        const Assessment assessment = assess(head, dataset, part, arguments.device,
                                             ProgressLine("Setting it beside simple models").callback());
        Report report = reportOf(head, score, &assessment.outcomes, noun);
        report.addVerdict(assessment.verdict, head.schema);
        return report;
    });
}

Report reportOnOtherData(const Model& model, const EvaluateArguments& arguments, const Names& merged) {
    const Samples samples = loadSamples(model.project.data, model.schema, arguments.data, true,
                                        ProgressLine("Reading the data").callback());
    requireMerged(merged, samples.merged);
    printProblems(samples.notes);
    const Rows rows = samples.labelledRows();
    if (rows.empty())
        throw Error("no row of {} has a target. Use predict for such data.", named(arguments.data));
    if (const int64_t leftOut = samples.count - std::ssize(rows); leftOut > 0) {
        printProblems({{Problem::Severity::Warning,
                        fmt::format("Not scored: {} of {}.", counted(leftOut, "row"), samples.count)}});
    }
    const Score score =
        espalier::evaluate(model, samples, rows, arguments.device, ProgressLine("Scoring").callback());
    if (!canBeJudged(model)) return reportOf(model, score, nullptr, "sample");
    return reportOnEachHead(model, [&](const Model& head) {
        const Outcomes outcomes =
            outcomesOf(head, samples, rows, arguments.device, {}, ProgressLine("Scoring").callback());
        return reportOf(head, score, &outcomes, "sample");
    });
}

/// A signal is caught, so that no half-written file is left.
bool savedUnlessStopped(PredictionJob job, const std::function<void(const PredictionJob&)>& save) {
    struct Stopped : std::exception {};
    ProgressLine line("Predicting");
    job.onProgress = [&](double share) {
        if (receivedSignal() != 0) throw Stopped();
        line.show(share);
    };
    catchSignals();
    try {
        save(job);
    } catch (const Stopped&) {
        return false;
    }
    return true;
}

int predictIntoFolder(const Model& model, const PredictArguments& arguments) {
    const Samples samples = loadSamples(model.project.data, model.schema, arguments.data, false,
                                        ProgressLine("Reading the data").callback());
    printProblems(samples.notes);
    const PredictionJob job{model, samples, arguments.device};
    checkSceneFolder(job, arguments.output, arguments.force);
    Names tables;
    if (!savedUnlessStopped(job,
                            [&](const PredictionJob& own) { tables = saveScenes(own, arguments.output); }))
        return statusOfStop();
    printResult(arguments, {{"samples", samples.count}, {"folder", arguments.output}, {"tables", tables}},
                fmt::format("Wrote the results for {} to {}, with {}.\n",
                            counted(samples.count - std::ssize(samples.unusable), "picture"),
                            named(arguments.output), listed(tables)));
    return 0;
}

int thresholdOfBoxes(const RunFolder& folder, const Checkpoint& best, const ThresholdArguments& arguments,
                     std::optional<double> value) {
    if (!arguments.costs.empty())
        throw Error("costs are for a model of two classes. Give a threshold, or leave it out.");
    if (arguments.threshold == "auto") {
        const Dataset dataset = ownDataOf(best);
        value = fitLeastScore(best.model, dataset.samples, dataset.binding.split, arguments.device);
    }
    folder.setThreshold(value);
    const double least = value.value_or(kFaintestScore);
    printResult(arguments, {{"threshold", least}},
                fmt::format("Boxes are given if they score above {}.\n", least));
    return 0;
}

int limitOfAnomalies(const RunFolder& folder, const Checkpoint& best, const ThresholdArguments& arguments,
                     std::optional<double> value) {
    if (!arguments.costs.empty() || arguments.threshold == "none")
        throw Error("a model of anomalies takes a limit, or a rate of false alarms (--false-alarms 0.01).");
    Alarm alarm;
    folder.amendBest([&](Model& model) {
        if (arguments.falseAlarms) model.project.training.settings["false_alarms"] = *arguments.falseAlarms;
        value ? model.setThreshold(value) : calibrate(model, ownDataOf(best), arguments.device);
        if (!model.schema.target.calibration.alarm)
            throw Error("the scores are not all finite, so no limit can be set. Train it again.");
        alarm = *model.schema.target.calibration.alarm;
    });
    printResult(
        arguments, {{"threshold", alarm.limit}},
        fmt::format(
            "A score above {} is an anomaly.{}\n", figureText(alarm.limit),
            value ? "" : fmt::format(" That flags about {:g}% of normal samples.", 100 * alarm.falseAlarms)));
    return 0;
}

bool bestHasThreshold(const Path& run) {
    try {
        return loadCheckpoint(checkpointPath(run, Which::Best), Tensors::Skip).model.threshold.has_value();
    } catch (const Error&) {
        return false;  // The last weights serve without the best.
    }
}

}  // namespace

Dataset ownDataOf(const Checkpoint& checkpoint) {
    Dataset dataset = datasetOf(checkpoint, ProgressLine("Reading the data").callback());
    if (!dataset.change.empty()) printProblems({{Problem::Severity::Warning, dataset.change}});
    return dataset;
}

Checkpoint chosenCheckpoint(const ModelOptions& arguments) {
    if (arguments.checkpoint && std::filesystem::is_regular_file(arguments.run))
        throw Error("{} is one file, so there is no checkpoint to choose. Give a run's folder, or leave out "
                    "--checkpoint.",
                    named(arguments.run));
    Checkpoint checkpoint =
        isModelFile(arguments.run)
            ? Checkpoint{.model = importModel(arguments.run).model}
            : loadCheckpoint(checkpointPath(arguments.run, arguments.which()), Tensors::WeightsOnly);
    if (!arguments.encoding.empty()) checkpoint.model.project.data.encoding = arguments.encoding;
    if (!arguments.movedData.empty()) checkpoint.model.project.data.path = dataAt(arguments.movedData).path;
    const TargetSchema& target = checkpoint.model.schema.target;
    if (arguments.interval || target.isAnomaly() ||
        (target.isForecast() && !checkpoint.split.validation.empty()))
        calibrateIfNeeded(checkpoint);
    if (arguments.interval) checkpoint.model.setIntervalLevel(*arguments.interval);
    if (arguments.refits) {
        if (checkpoint.isImported())
            throw Error("this model has no data of its own to be refitted on. Leave out --refit.");
        checkpoint.model =
            refitted(checkpoint.model, ownDataOf(checkpoint), std::ssize(checkpoint.progress.history), {},
                     ProgressLine("Refitting").callback());
    }
    if (isModelFile(arguments.run)) return checkpoint;
    if (!checkpoint.model.threshold && arguments.which() == Which::Last && bestHasThreshold(arguments.run))
        printProblems({{Problem::Severity::Warning,
                        "The run's threshold is for its best weights, and is not used with the last."}});
    if (checkpoint.progress.step == 0 && checkpoint.progress.origin.empty())
        printProblems({{Problem::Severity::Warning,
                        "This checkpoint is from before the first step: its weights are untrained."}});
    return checkpoint;
}

int evaluate(const EvaluateArguments& arguments) {
    Checkpoint checkpoint = chosenCheckpoint(arguments);
    const Names merged = addMerges(arguments.merges, checkpoint.model.project.data);
    Report report = arguments.data.empty() ? reportOnOwnData(checkpoint, arguments, merged)
                                           : reportOnOtherData(checkpoint.model, arguments, merged);
    report.json["cautions"] = checkpoint.progress.cautions;
    printResult(arguments, report.json, report.text + cautionsText(checkpoint.progress));
    return 0;
}

int threshold(const ThresholdArguments& arguments) {
    const RunFolder folder = RunFolder::open(arguments.run);
    const Checkpoint best = chosenCheckpoint(arguments);
    std::optional<double> value;
    std::optional<Costs> costs;
    if (!arguments.costs.empty()) costs.emplace(Costs{arguments.costs[0], arguments.costs[1]}).check();
    if (arguments.threshold != "auto" && arguments.threshold != "none") {
        value = anyNumber(arguments.threshold);
        if (!value)
            throw Error("a threshold is a number between 0 and 1, auto or none, but this is {}.",
                        inQuotes(arguments.threshold));
    }
    if (best.model.schema.target.isAnomaly()) return limitOfAnomalies(folder, best, arguments, value);
    if (arguments.falseAlarms)
        throw Error("--false-alarms is for a model of the task anomaly. Give a threshold, or costs.");
    if (best.model.schema.target.task == &detectionTask())
        return thresholdOfBoxes(folder, best, arguments, value);
    if (arguments.threshold == "auto") {
        const Dataset dataset = ownDataOf(best);
        const Outcomes outcomes =
            outcomesOf(best.model, dataset.samples, dataset.binding.split.validation, arguments.device);
        value = costs ? cheapestThreshold(outcomes, *costs) : balancedThreshold(outcomes);
    }
    folder.setThreshold(value, costs);
    printResult(arguments, {{"threshold", value ? Json(*value) : Json()}},
                value ? thresholdText(best.model.schema.target, *value, costs) + '\n'
                      : "The likeliest class is predicted.\n");
    return 0;
}

int predict(const PredictArguments& arguments) {
    const Model model = chosenCheckpoint(arguments).model;
    const std::string ending = arguments.output.empty() ? ".csv" : endingOf(arguments.output);
    if (model.schema.target.scene && arguments.layer.empty() && ending != ".csv" && ending != ".npy")
        return predictIntoFolder(model, arguments);
    if (ending != ".csv" && ending != ".npy")
        throw Error("{} must end with \".csv\" or \".npy\".", named(arguments.output));
    if (arguments.json && arguments.output.empty())
        throw Error("with --json, the predictions need a file. Add -o FILE.csv.");
    checkOutput(arguments.output, arguments.force, model.project.data, {arguments.data});
    const Samples samples = loadSamples(model.project.data, model.schema, arguments.data, false,
                                        ProgressLine("Reading the data").callback());
    printProblems(samples.notes);
    if (!samples.unusable.empty() && ending == ".npy")
        printProblems({{Problem::Severity::Warning,
                        fmt::format("There is no answer, and so NaN, for {}. A .csv file says why.",
                                    counted(std::ssize(samples.unusable), "row"))}});
    PredictionJob job{.model = model,
                      .samples = samples,
                      .device = arguments.device,
                      .format = ending == ".npy" ? PredictionJob::Format::Npy : PredictionJob::Format::Csv,
                      .layer = arguments.layer,
                      .withIntervals = arguments.interval.has_value()};
    if (arguments.output.empty()) {
        streamPredictions(job, [&](std::string_view text) { printResult(arguments, {}, std::string(text)); });
        return 0;
    }
    if (!savedUnlessStopped(job, [&](const PredictionJob& own) { savePredictions(own, arguments.output); }))
        return statusOfStop();
    printResult(arguments, {{"samples", samples.count}, {"file", arguments.output}},
                fmt::format("Wrote {} to {}.\n",
                            model.schema.target.scene ? "the results for " + counted(samples.count, "picture")
                                                      : counted(samples.count, "row"),
                            named(arguments.output)));
    return 0;
}

}  // namespace espalier::cli
