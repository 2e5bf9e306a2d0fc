// evaluate, predict and export.
#include "app/cli/output.h"
#include "core/data/files.h"
#include "core/data/new_project.h"
#include "core/exchange/export.h"
#include "core/layers/wording.h"
#include "core/model/prediction_files.h"

namespace espalier::cli {
namespace {

Checkpoint chosenCheckpoint(const Arguments& arguments) {
    Checkpoint checkpoint = loadCheckpoint(
        checkpointPath(arguments.run, arguments.checkpoint == "last" ? Which::Last : Which::Best));
    if (checkpoint.progress.step == 0)
        printProblems({{Problem::Severity::Warning,
                        "This checkpoint is from before the first step: its weights are untrained."}});
    return checkpoint;
}

void checkOutputOfRun(const Arguments& arguments, const Model& model) {
    const DataSpec& own = model.project.data;
    checkOutput(arguments.output, arguments.force, {arguments.data, own.path, own.testPath});
}

Score scoreOnOtherData(const Model& model, const Arguments& arguments) {
    const Samples samples = loadSamples(model.project.data, model.schema, arguments.data, true);
    printProblems(samples.notes);
    const Rows rows = samples.labelledRows();
    if (rows.empty())
        throw Error("no row of {} has a target. Use predict for such data.", named(arguments.data));
    if (const int64_t leftOut = samples.count - std::ssize(rows); leftOut > 0) {
        printProblems({{Problem::Severity::Warning,
                        fmt::format("Not scored: {} of {}.", counted(leftOut, "row"), samples.count)}});
    }
    return espalier::evaluate(model, samples, rows, arguments.device);
}

}  // namespace

int evaluate(const Arguments& arguments) {
    Checkpoint checkpoint = chosenCheckpoint(arguments);
    if (!arguments.movedData.empty()) checkpoint.model.project.data.path = dataAt(arguments.movedData).path;
    addMerges(arguments, checkpoint.model.project.data);
    const Score score = arguments.data.empty() ? scoreOnTestSet(checkpoint, arguments.device)
                                               : scoreOnOtherData(checkpoint.model, arguments);
    const Schema& schema = checkpoint.model.schema;
    Json json = scoreJson(score, schema);
    json["cautions"] = checkpoint.progress.cautions;
    printResult(
        arguments, json,
        fmt::format("{}: {}.\n{}", counted(score.samples, arguments.data.empty() ? "test sample" : "sample"),
                    scoreText(score, schema), cautionsText(checkpoint.progress)));
    return 0;
}

int predict(const Arguments& arguments) {
    const Model model = chosenCheckpoint(arguments).model;
    const std::string ending = arguments.output.empty() ? ".csv" : endingOf(arguments.output);
    if (ending != ".csv" && ending != ".npy")
        throw Error("{} must end with \".csv\" or \".npy\".", named(arguments.output));
    if (arguments.json && arguments.output.empty())
        throw Error("with --json, the predictions need a file. Add -o FILE.csv.");
    checkOutputOfRun(arguments, model);
    const Samples samples = loadSamples(model.project.data, model.schema, arguments.data, false);
    printProblems(samples.notes);
    const Array values = espalier::predict(model, samples, arguments.device, arguments.layer);
    const std::string bytes = ending == ".npy"          ? npyBytes(values)
                              : arguments.layer.empty() ? predictionsCsv(values, samples, model.schema.target)
                                                        : valuesCsv(values, samples, arguments.layer);
    if (!arguments.output.empty()) writeFile(arguments.output, bytes);
    printResult(arguments, {{"samples", samples.count}, {"file", arguments.output}},
                arguments.output.empty() ? bytes
                                         : fmt::format("Wrote {} to {}.\n", counted(samples.count, "row"),
                                                       named(arguments.output)));
    return 0;
}

int exportRun(const Arguments& arguments) {
    const Checkpoint checkpoint = chosenCheckpoint(arguments);
    checkOutputOfRun(arguments, checkpoint.model);
    exportModel(checkpoint.model, arguments.output);
    printResult(arguments, {{"file", arguments.output}, {"step", checkpoint.progress.step}},
                fmt::format("Wrote {}, with the weights of step {}.\n", named(arguments.output),
                            checkpoint.progress.step));
    return 0;
}

}  // namespace espalier::cli
