// evaluate, explain, threshold and predict.
#include "app/cli/evaluation_report.h"
#include "app/cli/output.h"
#include "app/cli/progress_line.h"
#include "app/cli/signals.h"
#include "core/analysis/explanations.h"
#include "core/base/text.h"
#include "core/data/io/files.h"
#include "core/data/new_project.h"
#include "core/data/table/values/cells.h"
#include "core/exchange/import.h"
#include "core/model/prediction_files.h"
#include "core/tasks/class_figures.h"
#include "core/train/run_notes.h"

namespace espalier::cli {
namespace {

/// `outcomes` is null for a model that cannot be judged.
Report reportOf(const Model& model, Score score, const Outcomes* outcomes, const char* noun) {
    if (model.threshold && outcomes != nullptr)
        score.metric = model.schema.task().standingOf(outcomes->errors, *outcomes).score.value;
    Report report{scoreJson(score, model.schema),
                  fmt::format("{}: {}.\n", counted(score.samples, noun),
                              model.schema.target.hasSeveralColumns() && outcomes != nullptr
                                  ? fmt::format("loss {:.4g}", score.loss)
                                  : scoreText(score, model.schema))};
    if (model.threshold) {
        report.json["threshold"] = *model.threshold;
        report.text += thresholdText(model.schema.target, *model.threshold) + '\n';
    }
    if (outcomes != nullptr) report.addFigures(*outcomes, model.schema);
    return report;
}

Dataset ownDataOf(const Checkpoint& checkpoint) {
    Dataset dataset = datasetOf(checkpoint, ProgressLine("Reading the data").callback());
    if (!dataset.change.empty()) printProblems({{Problem::Severity::Warning, dataset.change}});
    return dataset;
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
    const Assessment assessment = assess(model, dataset, part, arguments.device,
                                         ProgressLine("Setting it beside simple models").callback());
    Report report = reportOf(model, score, &assessment.outcomes, noun);
    report.addVerdict(assessment.verdict, model.schema);
    return report;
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
    const Outcomes outcomes =
        outcomesOf(model, samples, rows, arguments.device, {}, ProgressLine("Scoring").callback());
    return reportOf(model, score, &outcomes, "sample");
}

/// A signal is caught, so that no half-written file is left.
bool savedUnlessStopped(PredictionJob job, const Path& path) {
    struct Stopped : std::exception {};
    ProgressLine line("Predicting");
    job.onProgress = [&](double share) {
        if (receivedSignal() != 0) throw Stopped();
        line.show(share);
    };
    catchSignals();
    try {
        savePredictions(job, path);
    } catch (const Stopped&) {
        return false;
    }
    return true;
}

bool bestHasThreshold(const Path& run) {
    try {
        return loadCheckpoint(checkpointPath(run, Which::Best), Tensors::Skip).model.threshold.has_value();
    } catch (const Error&) {
        return false;  // The last weights serve without the best.
    }
}

}  // namespace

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
    if (isModelFile(arguments.run)) return checkpoint;
    if (!checkpoint.model.threshold && arguments.which() == Which::Last && bestHasThreshold(arguments.run))
        printProblems({{Problem::Severity::Warning,
                        "The run's threshold is for its best weights, and is not used with the last."}});
    if (checkpoint.progress.step == 0 && checkpoint.progress.origin.empty())
        printProblems({{Problem::Severity::Warning,
                        "This checkpoint is from before the first step: its weights are untrained."}});
    if (!arguments.movedData.empty()) checkpoint.model.project.data.path = dataAt(arguments.movedData).path;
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

int explain(const ExplainArguments& arguments) {
    const Checkpoint checkpoint = chosenCheckpoint(arguments);
    const Schema& schema = checkpoint.model.schema;
    Json columns = Json::array();
    std::vector<Names> table{{"column", schema.task().importanceTitle(), "deviation"}};
    for (const auto& [column, cost, deviation] :
         permutationImportance(checkpoint.model, ownDataOf(checkpoint), arguments.device,
                               ProgressLine("Shuffling each column").callback())) {
        columns.push_back({{"name", column}, {"importance", cost}, {"deviation", deviation}});
        table.push_back({column, schema.metric().text(cost), schema.metric().text(deviation)});
    }
    printResult(arguments, {{"columns", columns}}, aligned(table));
    return 0;
}

int threshold(const ThresholdArguments& arguments) {
    const RunFolder folder = RunFolder::open(arguments.run);
    const Checkpoint best = chosenCheckpoint(arguments);
    std::optional<double> value;
    if (arguments.threshold == "auto") {
        const Dataset dataset = ownDataOf(best);
        value = balancedThreshold(
            outcomesOf(best.model, dataset.samples, dataset.binding.split.validation, arguments.device));
    } else if (arguments.threshold != "none") {
        value = anyNumber(arguments.threshold);
        if (!value)
            throw Error("a threshold is a number between 0 and 1, auto or none, but this is {}.",
                        inQuotes(arguments.threshold));
    }
    folder.setThreshold(value);
    printResult(arguments, {{"threshold", value ? Json(*value) : Json()}},
                value ? thresholdText(best.model.schema.target, *value) + '\n'
                      : "The likeliest class is predicted.\n");
    return 0;
}

int predict(const PredictArguments& arguments) {
    const Model model = chosenCheckpoint(arguments).model;
    const std::string ending = arguments.output.empty() ? ".csv" : endingOf(arguments.output);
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
                      .layer = arguments.layer};
    if (arguments.output.empty()) {
        streamPredictions(job, [&](std::string_view text) { printResult(arguments, {}, std::string(text)); });
        return 0;
    }
    if (!savedUnlessStopped(job, arguments.output)) return statusOfStop();
    printResult(arguments, {{"samples", samples.count}, {"file", arguments.output}},
                fmt::format("Wrote {} to {}.\n", counted(samples.count, "row"), named(arguments.output)));
    return 0;
}

}  // namespace espalier::cli
