// export and import.
#include "app/cli/output.h"
#include "app/cli/progress_line.h"
#include "core/base/text.h"
#include "core/data/io/files.h"
#include "core/exchange/export.h"
#include "core/exchange/import.h"
#include "core/train/moving.h"
#include "core/train/run_notes.h"
#include "core/train/trainer.h"

namespace espalier::cli {
namespace {

Metadata metadataOf(const ExportArguments& arguments) {
    Metadata metadata;
    for (const std::string& entry : arguments.metadata) {
        const size_t equals = entry.find('=');
        if (equals == std::string::npos)
            throw Error("--metadata needs a key and a value, as in --metadata licence=MIT.");
        metadata[entry.substr(0, equals)] = entry.substr(equals + 1);
    }
    return metadata;
}

std::optional<Int8Options> int8Of(const ExportArguments& arguments) {
    if (!arguments.isInt8 && !arguments.floatLayers.empty()) throw Error("--floats needs --precision int8.");
    return arguments.isInt8 ? std::optional(Int8Options::keeping(arguments.floatLayers)) : std::nullopt;
}

std::string adviceOnInt8(const ExportArguments& arguments, const Model& model) {
    Training training = model.project.training;
    planInt8Training(training, arguments.run);
    std::string changes;
    for (const char* name : {"simulate_int8", "learning_rate", "epochs", "settling"})
        changes += fmt::format(" --set training.{}={}", name, toText(training.settings.at(name)));
    return fmt::format("int8 loses over a point. Keep the worst layers with --floats, or train briefly with "
                       "the rounding simulated: espalier-cli train PROJECT --from {}{} -o NEW_RUN",
                       named(arguments.run), changes);
}

int loadIntoProject(const ImportArguments& arguments) {
    const Project project = openProject(arguments.project);
    const auto dataset = std::make_shared<const Dataset>(
        loadDataset(project.data, ProgressLine("Reading the data").callback()));
    const Inheritance inheritance = loadWeights(arguments.model, project, *dataset);
    const Trainer trainer(project, dataset, arguments.output, {DeviceType::Cpu}, inheritance);
    Json tensors = Json::array();
    std::vector<Names> table{{"tensor", "in the network", "in the file", ""}};
    for (const auto& [name, wanted, found, outcome] : inheritance.matches) {
        tensors.push_back({{"name", name}, {"network", wanted}, {"file", found}, {"outcome", outcome}});
        table.push_back({name, wanted, found, outcome});
    }
    printResult(arguments, {{"run", arguments.output}, {"tensors", tensors}},
                fmt::format("{}\n{}\nTrain on with: espalier-cli resume {}\n", aligned(table),
                            inheritance.summary, named(arguments.output)));
    return 0;
}

}  // namespace

int exportRun(const ExportArguments& arguments) {
    const Checkpoint checkpoint = chosenCheckpoint(arguments);
    const Model& model = checkpoint.model;
    const std::vector<Path> files = filesOfExport(arguments.output);
    for (const Path& file : files) checkOutput(file, arguments.force, model.project.data, {arguments.run});
    if (const std::string names = namesHeldBy(model.schema); !names.empty())
        printAside("The export may hold these names from the data.\n" + names + '\n');
    const Encoded encoded = exportModel(
        {model,
         metadataOf(arguments),
         arguments.precision,
         arguments.batch,
         isRunFolder(arguments.run)
             ? loadCheckpoint(checkpointPath(arguments.run, Which::Last), Tensors::Skip).progress
             : checkpoint.progress,
         checkpoint.progress.step,
         [&] {
             return std::make_shared<const Dataset>(
                 datasetOf(checkpoint, ProgressLine("Reading the data").callback()));
         },
         {},
         isRunFolder(arguments.run) && readNotes(arguments.run).testedStep == checkpoint.progress.step,
         int8Of(arguments)},
        arguments.output);
    const std::string usage = exportFormatOf(arguments.output).usage(model, Path(arguments.output).stem());
    Json json{{"file", arguments.output},
              {"files", Names(files.begin(), files.end())},
              {"step", checkpoint.progress.step},
              {"difference", encoded.difference ? Json(*encoded.difference) : Json()},
              {"usage", usage}};
    if (encoded.flash && encoded.ram) json.update({{"flash", *encoded.flash}, {"ram", *encoded.ram}});
    if (const std::optional<Int8Report>& report = encoded.int8) {
        json.update({{"float_score", report->scores.front().inFloats},
                     {"int8_score", report->scores.front().inInt8},
                     {"float_layers", report->floatLayers},
                     {"errors", Json::array()}});
        for (const auto& [layer, share] : report->errorShares)
            json["errors"].push_back({{"layer", layer}, {"share", share}});
        if (report->losesOverAPoint())
            printProblems({{Problem::Severity::Warning, adviceOnInt8(arguments, model)}});
    }
    printProblems(encoded.warnings);
    printResult(
        arguments, json,
        fmt::format("Wrote {}, with the weights of step {}. {}\n\n{}", listed({files.begin(), files.end()}),
                    checkpoint.progress.step, encoded.remark, usage));
    return 0;
}

int importRun(const ImportArguments& arguments) {
    if (!arguments.project.empty()) return loadIntoProject(arguments);
    const Imported imported = importModel(arguments.model, arguments.shape);
    saveAsRun(imported.model, Path(arguments.model).filename(), arguments.output);
    for (const std::string& note : imported.notes) printProblems({{Problem::Severity::Note, note}});
    const auto layers = std::ssize(imported.model.project.network);
    printResult(arguments,
                {{"run", arguments.output},
                 {"layers", layers},
                 {"inputs", imported.inputs},
                 {"outputs", imported.outputs}},
                fmt::format("Wrote {}, with {} and their weights.\n", named(arguments.output),
                            counted(layers, "layer")));
    return 0;
}

}  // namespace espalier::cli
