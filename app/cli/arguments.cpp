// Reads the command line, runs the command, and turns failures into messages and exit statuses.
#include <thread>

#include <CLI/CLI.hpp>

#include "app/cli/output.h"
#include "core/base/parallel.h"
#include "core/train/trainer.h"

namespace espalier::cli {
namespace {

constexpr int kFailed = 1;
constexpr int kWrongUsage = 2;

void takeOverrides(CLI::App& command, Names& overrides) {
    command.add_option("--set", overrides, "Change a key, as in training.epochs=5 or network.NAME.units=8")
        ->type_name("KEY=VALUE")
        ->allow_extra_args(false);
}

void takeProject(CLI::App& command, ProjectOptions& given) {
    command.add_option("PROJECT", given.project, "A .espalier file")->required();
    takeOverrides(command, given.overrides);
}

void takeDevice(CLI::App& command, DeviceOptions& given) {
    command
        .add_option_function<std::string>(
            "--device", [&given](const std::string& name) { given.device.type = deviceTypeNamed(name); },
            "Where to compute")
        ->check(CLI::IsMember(Names(kDeviceNames.begin(), kDeviceNames.end())));
    command
        .add_option("--threads", given.device.threads,
                    "Threads on the CPU (default: all cores, or those of the run resumed)")
        ->check(CLI::Range(1, 1024));
}

CLI::Option* takeCheckpoint(CLI::App& command, std::optional<Which>& checkpoint) {
    return command
        .add_option_function<std::string>(
            "--checkpoint",
            [&checkpoint](const std::string& name) {
                checkpoint = name == "last" ? Which::Last : Which::Best;
            },
            "Which weights to use (default: best)")
        ->check(CLI::IsMember({"best", "last"}));
}

void takeMerges(CLI::App& command, Names& merges) {
    command.add_option("--merge", merges, "Count a label as another class")
        ->type_name("LABEL=CLASS")
        ->allow_extra_args(false);
}

CLI::Option* takeMovedData(CLI::App& command, std::string& path) {
    return command.add_option("--data", path, "Where the run's own data is now, if it has moved");
}

CLI::Option* takeEncoding(CLI::App& command, std::string& encoding) {
    return command.add_option("--encoding", encoding, "That of a text file, such as windows-1252");
}

CLI::Option* takeOutputFile(CLI::App& command, FileOptions& given, const std::string& help) {
    command.add_flag("--force", given.force, "Replace the output file if it exists");
    return command.add_option("-o,--output", given.output, help);
}

void takeModel(CLI::App& command, ModelOptions& given) {
    command
        .add_option(
            "RUN", given.run,
            "A run's folder, one of its checkpoints, or for predict, export and evaluate a model file")
        ->required();
    takeCheckpoint(command, given.checkpoint);
}

CLI::Option* takeInterval(CLI::App& command, ModelOptions& given, const std::string& help) {
    return command.add_option("--interval", given.interval, help)->type_name("LEVEL");
}

void takeRefit(CLI::App& command, ModelOptions& given) {
    command.add_flag("--refit", given.refits,
                     "Train a forecaster anew on all its data first, the held-out rows too");
}

void joinRanks(DeviceOptions& given, std::unique_ptr<Ranks>& ranks) {
    ranks = Ranks::join();
    if (!ranks) return;
    given.ranks = ranks.get();
    given.device = ranks->claim(given.device);
    setQuiet(ranks->rank() > 0);
}

class Parser {
public:
    Parser() {
        app_.set_version_flag("--version", ESPALIER_VERSION);
        app_.require_subcommand(1);
        addNew();
        addPretrained();
        addCheck();
        addLabels();
        addPack();
        addLayers();
        addTrain();
        addResume();
        addSweep();
        addFindRate();
        addBench();
        addDevices();
        addEvaluate();
        addExplain();
        addThreshold();
        addPredict();
        addForecast();
        addExport();
        addImport();
    }

    /// `ranks` is set for a command that they share.
    int run(int argc, char** argv, std::unique_ptr<Ranks>& ranks) {
        try {
            app_.parse(argc, argv);
        } catch (const CLI::ParseError& error) {
            return app_.exit(error) == 0 ? 0 : kWrongUsage;
        }
        return chosen_(ranks);
    }

private:
    /// Returns the command, and the arguments that its options fill.
    template <class Arguments>
    std::pair<CLI::App&, Arguments&> add(const std::string& name, const std::string& help,
                                         int (*action)(const Arguments&)) {
        CLI::App& command = *app_.add_subcommand(name, help);
        const auto given = std::make_shared<Arguments>();
        command.add_flag("--json", given->json, "Print the result as one JSON object");
        command.callback([this, action, given] {
            chosen_ = [action, given](std::unique_ptr<Ranks>& ranks) {
                if constexpr (std::derived_from<Arguments, TrainingOptions>) joinRanks(*given, ranks);
                if constexpr (std::derived_from<Arguments, DeviceOptions>)
                    setLoadingThreads(given->device.threads);
                return action(*given);
            };
        });
        return {command, *given};
    }

    void addNew() {
        auto [command, given] = add("new", "Make a project that suits some data", newProject);
        command
            .add_option("DATA", given.data,
                        "A table, a folder of like tables, of pictures, of sounds or of recordings, arrays, "
                        "a .ts file, "
                        "LIBSVM, chess positions, "
                        "or toy:spirals")
            ->required();
        command
            .add_option("--target", given.targets,
                        "The column or array to predict (default: the last column); repeat it for several")
            ->allow_extra_args(false);
        command.add_option("--input", given.input, "The array of inputs, or the column that names pictures");
        command.add_option("--sheet", given.sheet, "A workbook's sheet");
        takeEncoding(command, given.encoding);
        command.add_option("--horizon", given.horizon, "Forecast this many steps ahead")
            ->type_name("STEPS")
            ->check(CLI::Range(1, 10'000));
        command.add_option("--window", given.window, "How many rows of a series the network sees at once")
            ->check(CLI::Range(0, 10'000));
        command
            .add_option("--recording", given.recording, "Rows that share this column's value are one sample")
            ->type_name("COLUMN");
        command.add_option("--cut", given.cut, "Cut a long labelled log into samples of this many rows")
            ->type_name("ROWS")
            ->check(CLI::Range(2, 100'000));
        takeMerges(command, given.merges);
        command.add_option(
            "--group", given.group,
            "A column, or a pattern in file names, whose equal values stay on one side of the split");
        command.add_option("--test", given.test, "A separate test set");
        command.add_option("--task", given.task, "Default: worked out from the target")
            ->check(CLI::IsMember(taskNames()));
        CLI::Option* named =
            command.add_option("--template", given.templateName, "The network to start from");
        CLI::Option* body =
            command
                .add_option("--from", given.from,
                            "Fine-tune: keep the body of this run's network, and give it a new head")
                ->excludes(named);
        command
            .add_option("--normalisation", given.normalisation,
                        "That of an imported body: imagenet (default), none, symmetric, bytes or caffe")
            ->needs(body);
        command.add_flag("--unfrozen", given.unfrozen, "Train the body too, slowly")->needs(body);
        command
            .add_option("--pretrained", given.pretrained,
                        "Start from a published network, which is downloaded, or from your own "
                        "model.safetensors of one")
            ->type_name("NAME|FILE")
            ->excludes(named)
            ->excludes(body);
        takeOutputFile(command, given, "The project file to write")->required();
        takeOverrides(command, given.overrides);
    }

    void addPretrained() {
        auto [command, given] = add("pretrained", "List the published networks, or download one", pretrained);
        command.add_option("NAME", given.name, "The one to download");
    }

    void addLabels() {
        auto [command, given] =
            add("labels",
                "Rank pictures by how likely their labels are wrong, and suggest labels for those with none",
                labels);
        takeProject(command, given);
        command.add_option(
            "--run", given.run,
            "Compare the pictures by this run's features, if the project has no pretrained network");
        takeOutputFile(command, given, "A .csv file (default: standard output)");
        takeDevice(command, given);
    }

    void addCheck() {
        auto [command, given] =
            add("check", "Show how the data is understood, each layer's shape, and any problems", check);
        takeProject(command, given);
    }

    void addPack() {
        auto [command, given] = add("pack", "Put a project and its runs into one zip file", pack);
        command
            .add_option("PROJECT", given.project,
                        "A .espalier file; the runs in NAME-runs beside it are packed")
            ->required();
        command.add_option("RUN", given.runs, "More runs");
        command.add_flag("--with-data", given.withData, "Pack the data too");
        takeOutputFile(command, given, "The .zip file to write")->required();
    }

    void addLayers() {
        auto [command, given] = add("layers", "List the types of layer and their settings", layers);
        command.add_flag("--markdown", given.markdown, "Print the manual's reference page");
    }

    void addTrain() {
        auto [command, given] = add("train", "Train a project into a new run folder", train);
        takeProject(command, given);
        command.add_option("-o,--output", given.output, "The run's folder")->required();
        CLI::Option* from = command.add_option(
            "--from", given.from, "Fork: start from this run's weights, in the layers that they fit");
        takeCheckpoint(command, given.checkpoint)->needs(from);
        command.add_flag("--unfreeze", given.unfreezes, "Train the last frozen blocks too, at a lower rate")
            ->needs(from);
        takeDevice(command, given);
    }

    void addResume() {
        auto [command, given] = add("resume", "Go on with a run that was stopped", resume);
        command.add_option("RUN", given.run, "The run's folder")->required();
        takeMovedData(command, given.movedData);
        command.add_option("--epochs", given.epochs, "Train until this many epochs in all")
            ->check(CLI::Range(1, 1'000'000));
        command.add_option("--learning-rate", given.learningRate, "Go on at this rate, before the schedule")
            ->check(CLI::Range(1e-12, 1e3));
        takeDevice(command, given);
    }

    void addSweep() {
        auto [command, given] =
            add("sweep", "Search for a better design, or run the project's own sweep", sweep);
        takeProject(command, given);
        command.add_option("-o,--output", given.output, "The sweep's folder")->required();
        command
            .add_option("--seconds", given.seconds,
                        "How long to search, if the project has no sweep (default: 45)")
            ->check(CLI::Range(0.1, 1e6));
        takeDevice(command, given);
    }

    void addFindRate() {
        auto [command, given] = add("find-rate", "Look for a good learning rate", findRate);
        takeProject(command, given);
        takeDevice(command, given);
    }

    void addBench() {
        auto [command, given] = add("bench", "Time a training step", bench);
        takeProject(command, given);
        takeDevice(command, given);
        command.add_option("--seconds", given.seconds, "How long to measure (default: 3)")
            ->check(CLI::Range(0.0, 3600.0));
    }

    void addDevices() {
        auto [command, given] =
            add("devices", "List where Espalier can compute, or say why there is no GPU", devices);
        command.add_flag("--check", given.check,
                         "Compare a device with the reference (default: the GPU, if one is installed)");
        takeDevice(command, given);
    }

    void addEvaluate() {
        auto [command, given] = add("evaluate", "Score a run on its test set, or on other data", evaluate);
        takeModel(command, given);
        CLI::Option* other =
            command.add_option("DATA", given.data, "Data with targets (default: the test set)");
        command
            .add_flag("--validation", given.validation,
                      "Score the validation set, and leave the test set unseen")
            ->excludes(other);
        takeMovedData(command, given.movedData)->excludes(other);
        takeEncoding(command, given.encoding)->needs(other);
        takeInterval(command, given, "That of the intervals whose coverage is measured (default: 0.9)");
        takeMerges(command, given.merges);
        takeDevice(command, given);
    }

    void addExplain() {
        auto [command, given] = add("explain",
                                    "Rank a table's columns, draw a column's curve, share out predictions, "
                                    "or map what matters in pictures",
                                    explain);
        takeModel(command, given);
        command.add_option("--column", given.column, "Show how the prediction goes with this column");
        CLI::Option* rows =
            command
                .add_option("--rows", given.rows,
                            "Give each column's share in each prediction for this data; with "
                            "--column, draw the curve over it; for pictures, write a map of each")
                ->type_name("DATA");
        command.add_option("--of", given.of, "The class, label or target to explain");
        takeEncoding(command, given.encoding)->needs(rows);
        takeOutputFile(
            command, given,
            "A .csv file for the curve or the shares (default: standard output), or a folder for maps");
        takeMovedData(command, given.movedData);
        takeDevice(command, given);
    }

    void addThreshold() {
        auto [command, given] = add("threshold",
                                    "Set the probability above which the second of two classes or a box is "
                                    "predicted, or the limit for anomalies",
                                    threshold);
        command.add_option("RUN", given.run, "The run's folder")->required();
        CLI::Option* value = command.add_option("VALUE", given.threshold,
                                                "A number, none, or auto (default): the best mean recall on "
                                                "the validation set, or for boxes the best F1");
        command
            .add_option("--costs", given.costs,
                        "Take the threshold that costs least, for these weights and any better ones")
            ->type_name("FALSE_ALARM,MISS")
            ->delimiter(',')
            ->expected(2)
            ->excludes(value);
        command
            .add_option("--false-alarms", given.falseAlarms,
                        "For anomalies: the share of normal samples to flag")
            ->type_name("SHARE")
            ->check(CLI::Range(1e-6, 0.5))
            ->excludes(value);
        takeMovedData(command, given.movedData);
        takeDevice(command, given);
    }

    void addPredict() {
        auto [command, given] = add("predict", "Predict for each sample of some data", predict);
        takeModel(command, given);
        command.add_option("DATA", given.data, "The samples; the target may be absent")->required();
        takeInterval(command, given, "Add the columns low and high, which hold this share of true values")
            ->excludes(command.add_option("--layer", given.layer, "Give this layer's output instead"));
        takeEncoding(command, given.encoding);
        takeOutputFile(command, given,
                       "A .csv or .npy file, or a folder for masks (default: CSV on standard output)");
        takeDevice(command, given);
    }

    void addForecast() {
        auto [command, given] = add("forecast", "Continue a series past the end of its data", forecast);
        takeModel(command, given);
        command.add_option("DATA", given.data,
                           "The series so far (default: the run's own data, as it is now)");
        command.add_option("--steps", given.steps, "How many (default: the run's horizon)")
            ->check(CLI::Range(1, 100'000));
        takeInterval(command, given, "The share of true values that lie between low and high (default: 0.8)");
        takeRefit(command, given);
        takeEncoding(command, given.encoding);
        takeMovedData(command, given.movedData);
        takeOutputFile(command, given, "A .csv file (default: standard output)");
        takeDevice(command, given);
    }

    void addExport() {
        auto [command, given] = add("export", "Write a run's model for other programs", exportRun);
        takeModel(command, given);
        takeOutputFile(command, given, "A .onnx, .safetensors, .h5, .py, .c, .nnue or .html file")
            ->required();
        command.add_option("--metadata", given.metadata, "Add an entry of your own")
            ->type_name("KEY=VALUE")
            ->allow_extra_args(false);
        command
            .add_option_function<std::string>(
                "--precision",
                [&given](const std::string& name) {
                    given.isInt8 = name == "int8";
                    if (!given.isInt8) given.precision = precisionNamed(name);
                },
                "int8 for ONNX and C; the others for the weights in a safetensors file")
            ->check(CLI::IsMember({"f32", "f16", "bf16", "int8"}));
        command
            .add_option("--floats", given.floatLayers,
                        "With int8: the layers that stay in floats, or none (default: a few, if over a point "
                        "is lost)")
            ->delimiter(',')
            ->type_name("LAYER")
            ->allow_extra_args(false);
        takeInterval(command, given, "That of the outputs low and high (default: 0.9)");
        takeRefit(command, given);
        command.add_option("--batch", given.batch, "Fix the batch size of an ONNX file")
            ->check(CLI::Range(1, 1'000'000));
        takeMovedData(command, given.movedData);
    }

    void addImport() {
        auto [command, given] =
            add("import", "Make a run from a model that was trained elsewhere", importRun);
        command.add_option("MODEL", given.model, "An .onnx, .safetensors or .h5 file")->required();
        command.add_option("-o,--output", given.output, "The run's folder")->required();
        CLI::Option* shape = command
                                 .add_option("--shape", given.shape,
                                             "Of one sample, where an ONNX file leaves it free: 3,224,224")
                                 ->delimiter(',')
                                 ->check(CLI::Range(1, 1'000'000));
        command
            .add_option("--into", given.project,
                        "Load a safetensors file into this project's network, by name and shape")
            ->excludes(shape);
    }

    CLI::App app_{"Espalier: train neural networks on your data, and export them.", "espalier-cli"};
    std::function<int(std::unique_ptr<Ranks>&)> chosen_;
};

}  // namespace

Names addMerges(const Names& merges, DataSpec& spec) {
    Names labels;
    for (const std::string& merge : merges) {
        // Labels may hold equals signs too: in <= and >=, or as many as the class does.
        std::vector<size_t> signs, plain;
        for (size_t sign = merge.find('=', 1); sign < merge.size() - 1; sign = merge.find('=', sign + 1)) {
            signs.push_back(sign);
            if (std::string_view("<>!").find(merge[sign - 1]) == std::string::npos) plain.push_back(sign);
        }
        if (signs.empty()) throw Error("--merge needs a label and a class, as in --merge kitten=cat.");
        if (!spec.hasTable())
            throw Error("labels of {} data cannot be merged. Change them in the file.", spec.kind);
        const size_t equals = plain.empty() ? signs[(signs.size() - 1) / 2] : plain[(plain.size() - 1) / 2];
        spec.merge[labels.emplace_back(merge.substr(0, equals))] = merge.substr(equals + 1);
    }
    return labels;
}

int run(int argc, char** argv) {
    std::unique_ptr<Ranks> ranks;
    std::string failure;
    try {
        return Parser().run(argc, argv, ranks);
    } catch (const Diverged& error) {  // All ranks meet it at the same step.
        printAside(fmt::format("error: {}\n", error.what()));
        return kFailed;
    } catch (const std::bad_alloc&) {
        failure = "there is not enough free memory. Use less data, a smaller batch or a smaller network.";
    } catch (const std::exception& error) {
        failure = error.what();
    }
    if (ranks && ranks->rank() > 0) {
        // If all have failed alike, the first says so and ends the rest meanwhile.
        std::this_thread::sleep_for(std::chrono::seconds(2));
        failure = fmt::format("rank {}: {}", ranks->rank(), failure);
        setQuiet(false);
    }
    printAside(fmt::format("error: {}\n", failure));
    if (ranks) ranks->abort(kFailed);
    return kFailed;
}

}  // namespace espalier::cli
