// Reads the command line, runs the command, and turns failures into messages and exit statuses.
#include <thread>

#include <CLI/CLI.hpp>

#include "app/cli/output.h"
#include "core/data/parallel.h"
#include "core/train/trainer.h"

namespace espalier::cli {
namespace {

constexpr int kFailed = 1;
constexpr int kWrongUsage = 2;

class Parser {
public:
    Parser() {
        app_.set_version_flag("--version", ESPALIER_VERSION);
        app_.require_subcommand(1);
        addProjectCommands();
        addTrainingCommands();
        addModelCommands();
    }

    /// `ranks` is set for a command that they share.
    int run(int argc, char** argv, std::unique_ptr<Ranks>& ranks) {
        try {
            app_.parse(argc, argv);
        } catch (const CLI::ParseError& error) {
            return app_.exit(error) == 0 ? 0 : kWrongUsage;
        }
        if (chosen_ == train || chosen_ == resume || chosen_ == sweep) ranks = Ranks::join();
        if (ranks) {
            given_.ranks = ranks.get();
            given_.device = ranks->claim(given_.device);
            setQuiet(ranks->rank() > 0);
        }
        setLoadingThreads(given_.device.threads);
        return chosen_(given_);
    }

private:
    CLI::App& add(const std::string& name, const std::string& help, int (*action)(const Arguments&)) {
        CLI::App& command = *app_.add_subcommand(name, help);
        command.add_flag("--json", given_.json, "Print the result as one JSON object");
        command.callback([this, action] { chosen_ = action; });
        return command;
    }

    void takeOverrides(CLI::App& command) {
        command
            .add_option("--set", given_.overrides,
                        "Change a key, as in training.epochs=5 or network.NAME.units=8")
            ->type_name("KEY=VALUE")
            ->allow_extra_args(false);
    }

    void takeProject(CLI::App& command) {
        command.add_option("PROJECT", given_.project, "A .espalier file")->required();
        takeOverrides(command);
    }

    void takeDevice(CLI::App& command) {
        command.add_option("--device", given_.device.name, "Where to compute")
            ->check(CLI::IsMember({"auto", "cpu", "cuda", "reference"}));
        command
            .add_option("--threads", given_.device.threads,
                        "Threads on the CPU (default: all cores, or those of the run resumed)")
            ->check(CLI::Range(1, 1024));
    }

    void takeModel(CLI::App& command) {
        command
            .add_option(
                "RUN", given_.run,
                "A run's folder, one of its checkpoints, or for predict, export and evaluate a model file")
            ->required();
        takeCheckpoint(command);
    }

    CLI::Option* takeCheckpoint(CLI::App& command) {
        return command.add_option("--checkpoint", given_.checkpoint, "Which weights to use (default: best)")
            ->check(CLI::IsMember({"best", "last"}));
    }

    void takeMerges(CLI::App& command) {
        command.add_option("--merge", given_.merges, "Count a label as another class")
            ->type_name("LABEL=CLASS")
            ->allow_extra_args(false);
    }

    CLI::Option* takeMovedData(CLI::App& command) {
        return command.add_option("--data", given_.movedData,
                                  "Where the run's own data is now, if it has moved");
    }

    CLI::Option* takeEncoding(CLI::App& command) {
        return command.add_option("--encoding", given_.encoding, "That of a text file, such as windows-1252");
    }

    CLI::Option* takeOutputFile(CLI::App& command, const std::string& help) {
        command.add_flag("--force", given_.force, "Replace the output file if it exists");
        return command.add_option("-o,--output", given_.output, help);
    }

    void addProjectCommands() {
        CLI::App& create = add("new", "Make a project that suits some data", newProject);
        create
            .add_option("DATA", given_.data,
                        "A table, a folder of pictures, arrays, LIBSVM, chess positions, or toy:spirals")
            ->required();
        create
            .add_option("--target", given_.targets,
                        "The column or array to predict (default: the last column); repeat it for several")
            ->allow_extra_args(false);
        create.add_option("--input", given_.input, "The array of inputs, or the column that names pictures");
        create.add_option("--sheet", given_.sheet, "A workbook's sheet");
        takeEncoding(create);
        create
            .add_option("--window", given_.window, "Forecast each row's target from this many rows before it")
            ->check(CLI::Range(1, 10'000));
        takeMerges(create);
        create.add_option(
            "--group", given_.group,
            "A column, or a pattern in file names, whose equal values stay on one side of the split");
        create.add_option("--test", given_.test, "A separate test set");
        create.add_option("--task", given_.task, "Default: worked out from the target")
            ->check(CLI::IsMember({"classification", "regression"}));
        CLI::Option* named =
            create.add_option("--template", given_.templateName, "The network to start from");
        CLI::Option* body =
            create
                .add_option("--from", given_.from,
                            "Fine-tune: keep the body of this run's network, and give it a new head")
                ->excludes(named);
        create
            .add_option("--normalisation", given_.normalisation,
                        "That of an imported body: imagenet (default), none, symmetric, bytes or caffe")
            ->needs(body);
        create.add_flag("--unfrozen", given_.unfrozen, "Train the body too, slowly")->needs(body);
        takeOutputFile(create, "The project file to write")->required();
        takeOverrides(create);
        takeProject(
            add("check", "Show how the data is understood, each layer's shape, and any problems", check));
        CLI::App& bundle = add("pack", "Put a project and its runs into one zip file", pack);
        bundle
            .add_option("PROJECT", given_.project,
                        "A .espalier file; the runs in NAME-runs beside it are packed")
            ->required();
        bundle.add_option("RUN", given_.runs, "More runs");
        bundle.add_flag("--with-data", given_.withData, "Pack the data too");
        takeOutputFile(bundle, "The .zip file to write")->required();
        add("layers", "List the types of layer and their settings", layers)
            .add_flag("--markdown", given_.markdown, "Print the manual's reference page");
    }

    void addTrainingCommands() {
        CLI::App& start = add("train", "Train a project into a new run folder", train);
        takeProject(start);
        start.add_option("-o,--output", given_.output, "The run's folder")->required();
        takeCheckpoint(start)->needs(start.add_option(
            "--from", given_.from, "Fork: start from this run's weights, in the layers that they fit"));
        takeDevice(start);

        CLI::App& goOn = add("resume", "Go on with a run that was stopped", resume);
        goOn.add_option("RUN", given_.run, "The run's folder")->required();
        takeMovedData(goOn);
        goOn.add_option("--epochs", given_.epochs, "Train until this many epochs in all")
            ->check(CLI::Range(1, 1'000'000));
        goOn.add_option("--learning-rate", given_.learningRate, "Go on at this rate, before the schedule")
            ->check(CLI::Range(1e-12, 1e3));
        takeDevice(goOn);

        CLI::App& search = add("sweep", "Run a project's sweep, or go on with it", sweep);
        takeProject(search);
        search.add_option("-o,--output", given_.output, "The sweep's folder")->required();
        takeDevice(search);

        CLI::App& finder = add("find-rate", "Look for a good learning rate", findRate);
        takeProject(finder);
        takeDevice(finder);

        CLI::App& time = add("bench", "Time a training step", bench);
        takeProject(time);
        takeDevice(time);
        time.add_option("--seconds", given_.seconds, "How long to measure (default: 3)")
            ->check(CLI::Range(0.0, 3600.0));

        CLI::App& list =
            add("devices", "List where Espalier can compute, or say why there is no GPU", devices);
        list.add_flag("--check", given_.check,
                      "Compare a device with the reference (default: the GPU, if one is installed)");
        takeDevice(list);
    }

    void addModelCommands() {
        CLI::App& score = add("evaluate", "Score a run on its test set, or on other data", evaluate);
        takeModel(score);
        CLI::Option* other =
            score.add_option("DATA", given_.data, "Data with targets (default: the test set)");
        score
            .add_flag("--validation", given_.validation,
                      "Score the validation set, and leave the test set unseen")
            ->excludes(other);
        takeMovedData(score)->excludes(other);
        takeEncoding(score)->needs(other);
        takeMerges(score);
        takeDevice(score);

        CLI::App& rank = add("explain", "Rank a table's columns by what shuffling each one costs", explain);
        takeModel(rank);
        takeMovedData(rank);
        takeDevice(rank);

        CLI::App& decide = add(
            "threshold", "Set the probability above which the second of two classes is predicted", threshold);
        decide.add_option("RUN", given_.run, "The run's folder")->required();
        decide.add_option("VALUE", given_.threshold,
                          "A number, none, or auto (default): the best mean recall on the validation set");
        takeMovedData(decide);
        takeDevice(decide);

        CLI::App& apply = add("predict", "Predict for each sample of some data", predict);
        takeModel(apply);
        apply.add_option("DATA", given_.data, "The samples; the target may be absent")->required();
        apply.add_option("--layer", given_.layer, "Give this layer's output instead");
        takeEncoding(apply);
        takeOutputFile(apply, "A .csv or .npy file (default: CSV on standard output)");
        takeDevice(apply);

        CLI::App& write = add("export", "Write a run's model for other programs", exportRun);
        takeModel(write);
        takeOutputFile(write, "A .onnx, .safetensors, .h5, .py, .c, .nnue or .html file")->required();
        write.add_option("--metadata", given_.metadata, "Add an entry of your own")
            ->type_name("KEY=VALUE")
            ->allow_extra_args(false);
        write.add_option("--precision", given_.precision, "Of the weights in a safetensors file")
            ->check(CLI::IsMember({"f32", "f16", "bf16"}));
        write.add_option("--batch", given_.batch, "Fix the batch size of an ONNX file")
            ->check(CLI::Range(1, 1'000'000));
        takeMovedData(write);

        CLI::App& read = add("import", "Make a run from a model that was trained elsewhere", importRun);
        read.add_option("MODEL", given_.run, "An .onnx, .safetensors or .h5 file")->required();
        read.add_option("-o,--output", given_.output, "The run's folder")->required();
        CLI::Option* shape = read.add_option("--shape", given_.shape,
                                             "Of one sample, where an ONNX file leaves it free: 3,224,224")
                                 ->delimiter(',')
                                 ->check(CLI::Range(1, 1'000'000));
        read.add_option("--into", given_.project,
                        "Load a safetensors file into this project's network, by name and shape")
            ->excludes(shape);
    }

    CLI::App app_{"Espalier: train neural networks on your data, and export them.", "espalier-cli"};
    Arguments given_;
    int (*chosen_)(const Arguments&) = nullptr;
};

}  // namespace

Names addMerges(const Arguments& arguments, DataSpec& spec) {
    Names labels;
    for (const std::string& merge : arguments.merges) {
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
