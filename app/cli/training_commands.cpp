// train, resume, find-rate and bench.

#include "app/cli/output.h"
#include "app/cli/progress_line.h"
#include "core/analysis/rate_finder.h"
#include "core/base/random.h"
#include "core/base/text.h"
#include "core/data/io/files.h"
#include "core/data/new_project.h"
#include "core/project/format/project_text.h"
#include "core/project/network/costs.h"
#include "core/project/network/programs.h"
#include "core/steps/benchmark.h"
#include "core/system/process.h"
#include "core/system/signals.h"
#include "core/train/moving.h"
#include "core/train/trainer.h"

namespace espalier::cli {
namespace {

using Clock = std::chrono::steady_clock;

/// Prints a line for each epoch and, on a terminal, one that changes in between.
class Reporter {
public:
    explicit Reporter(Trainer& trainer) : trainer_(trainer), epochsShown_(trainer.progress().history.size()) {
        if (!trainer.deviceReason().empty())
            printAside(problemLine({Problem::Severity::Note, trainer.deviceReason()}));
        update();
    }
    Reporter(const Reporter&) = delete;
    Reporter& operator=(const Reporter&) = delete;
    ~Reporter() { printAside(erase()); }

    void update() {
        for (const std::string& note : trainer_.takeNotes())
            printAside(erase() + problemLine({Problem::Severity::Warning, note}));
        const Progress& progress = trainer_.progress();
        if (progress.history.size() > epochsShown_) {
            const EpochRecord& record = progress.history[epochsShown_++];
            const std::string validation =
                record.validation.samples == 0
                    ? ""
                    : "; validation " + scoreText(record.validation, trainer_.schema());
            printAside(fmt::format("{}epoch {}/{}: training {}{}\n", erase(), record.epoch,
                                   trainer_.totalSteps() / trainer_.stepsPerEpoch(),
                                   scoreText(record.training, trainer_.schema()), validation));
        } else if (terminal_ && Clock::now() - lastShown_ > std::chrono::milliseconds(250)) {
            lastShown_ = Clock::now();
            printAside(fmt::format("{}step {}/{}, {:.0f} samples/s, {:.0f} s left", erase(), progress.step,
                                   trainer_.totalSteps(), trainer_.samplesPerSecond(),
                                   trainer_.secondsLeft()));
        }
    }

private:
    std::string erase() const { return terminal_ ? "\r\033[K" : ""; }

    Trainer& trainer_;
    size_t epochsShown_;
    bool terminal_ = errorsGoToTerminal();
    Clock::time_point lastShown_ = Clock::now();
};

/// One rank's move from its GPU to the CPU would take it back to a checkpoint alone, so there is no such
/// move.
Device deviceOf(const DeviceOptions& arguments) {
    if (arguments.ranks == nullptr) return arguments.device;
    Device device = arguments.device.resolved();
    device.communicator = arguments.ranks;
    return device;
}

constexpr const char* kRunningFrozenLayers = "Running the frozen layers once";

OnProgress untilStopped(OnProgress show) {
    return [show = std::move(show)](double share) {
        if (receivedSignal() != 0)
            throw Error("it was stopped before its first step, so there is no run. What was worked out is "
                        "kept for the next.");
        show(share);
    };
}

/// Each rank reads the files for itself, and on another machine they may be others.
void requireSameRun(Ranks& ranks, const Trainer& trainer) {
    Project project = trainer.project();
    project.data.path = project.data.testPath = project.data.annotations = project.training.startFrom =
        Path();
    const uint64_t key = mix(mix(hashBytes(formatProject(project)), trainer.dataset()->binding.fingerprint),
                             trainer.progress().step);
    const auto own = static_cast<double>(key >> 32);
    double total = own;
    ranks.allReduce(std::span(&total, 1));
    if (ranks.holdsOnAnyRank(total != own * ranks.size()))
        throw Error("the ranks see different projects, data or checkpoints. Give them all the same files.");
}

int trainToEnd(Trainer& trainer, const TrainingOptions& arguments, Clock::time_point start) {
    Ranks* const ranks = arguments.ranks;
    if (ranks != nullptr) requireSameRun(*ranks, trainer);
    const auto mustStop = [&] {
        return ranks != nullptr ? ranks->holdsOnAnyRank(receivedSignal() != 0) : receivedSignal() != 0;
    };
    const Clock::time_point firstStep = Clock::now();
    const double waitedBefore = ranks != nullptr ? ranks->seconds() : 0;
    for (Reporter reporter(trainer); !trainer.finished() && !mustStop(); reporter.update()) trainer.advance();
    const double communication = ranks != nullptr
                                     ? (ranks->seconds() - waitedBefore) /
                                           std::chrono::duration<double>(Clock::now() - firstStep).count()
                                     : 0;
    const Progress& progress = trainer.progress();
    std::string text;
    if (trainer.finished()) {
        text = fmt::format("Trained {} in {:.1f} s.\n", counted(progress.step, "step"), progress.seconds);
        if (progress.step < trainer.totalSteps())
            text += "It stopped early, as the validation score had ceased to improve.\n";
    } else {
        trainer.save();
        trainer.calibrate();
        text = fmt::format("Stopped and saved at step {}. Go on with: espalier-cli resume {}\n",
                           progress.step, named(trainer.folder()));
    }
    const Score best = progress.bestScore();
    if (best.samples > 0)
        text += fmt::format("Best epoch {}: validation {}.\n{}", progress.bestEpoch,
                            scoreText(best, trainer.schema()), cautionsText(progress));
    printResult(arguments,
                {{"steps", progress.step},
                 {"finished", trainer.finished()},
                 {"seconds", std::chrono::duration<double>(Clock::now() - start).count()},
                 {"samples_per_second", trainer.samplesPerSecond()},
                 {"device", progress.device.name()},
                 {"ranks", ranks != nullptr ? ranks->size() : 1},
                 {"communication_share", communication},
                 {"best_epoch", progress.bestEpoch},
                 {"cautions", progress.cautions},
                 {"validation", best.samples > 0 ? scoreJson(best, trainer.schema()) : Json()}},
                text);
    return trainer.finished() ? 0 : statusOfStop();
}

}  // namespace

int train(const TrainArguments& arguments) {
    const Clock::time_point start = Clock::now();
    Project project = openProject(arguments.project, arguments.overrides);
    const auto dataset = std::make_shared<const Dataset>(
        loadDataset(project.data, ProgressLine("Reading the data").callback()));
    if (arguments.unfreezes) {
        unfreezeLastBlocks(project, {dataset->binding.schema, dataset->binding.split.trainingSamples()},
                           arguments.from);
        // What the user has set holds in this stage too.
        project = parseProject(formatProject(project), std::filesystem::current_path(), arguments.overrides);
    }
    Project lowered = project;
    if (!arguments.from.empty()) lowered.training.startFrom = arguments.from;
    const LoweredNetwork network = lowerNetwork(lowered, dataset->binding.schema, Mode::Training);
    network.requireSound();
    printProblems(dataset->summary.problems);
    printProblems(network.problems);
    const Inheritance inheritance =
        arguments.from.empty()
            ? startOf(project, *dataset)
            : inherit(checkpointPath(arguments.from, arguments.checkpoint.value_or(Which::Best)), project,
                      *dataset);
    if (!inheritance.summary.empty()) printProblems({{Problem::Severity::Note, inheritance.summary}});
    catchSignals();
    Trainer trainer(project, dataset, arguments.output, deviceOf(arguments), inheritance,
                    untilStopped(ProgressLine(kRunningFrozenLayers).callback()));
    return trainToEnd(trainer, arguments, start);
}

int resume(const ResumeArguments& arguments) {
    const Clock::time_point start = Clock::now();
    const Device device = deviceOf(arguments);
    RunFolder folder = device.writes() ? RunFolder::open(arguments.run) : RunFolder::ofAnother(arguments.run);
    Checkpoint last = loadCheckpoint(checkpointPath(arguments.run, Which::Last));
    if (!arguments.movedData.empty()) last.model.project.data.path = dataAt(arguments.movedData).path;
    if (device.communicator != nullptr)
        device.communicator->barrier();  // All have read it before the first writes again.
    Trainer trainer(std::move(folder), std::move(last), device, nullptr,
                    ProgressLine(kRunningFrozenLayers).callback());
    if (arguments.learningRate > 0 || arguments.epochs > 0)
        trainer.change(arguments.learningRate, arguments.epochs);
    if (trainer.finished())
        printProblems({{Problem::Severity::Note,
                        "This run has finished already. To train it for longer, add --epochs."}});
    catchSignals();
    return trainToEnd(trainer, arguments, start);
}

int findRate(const FindRateArguments& arguments) {
    const Project project = openProject(arguments.project, arguments.overrides);
    const Dataset dataset = loadDataset(project.data, ProgressLine("Reading the data").callback());
    const RateSweep tried = sweepRates(project, dataset, startOf(project, dataset).weights, arguments.device);
    printResult(arguments,
                {{"learning_rate", tried.suggestion ? Json(*tried.suggestion) : Json()},
                 {"rates", tried.rates},
                 {"losses", tried.losses}},
                tried.suggestion ? fmt::format("Try --set training.learning_rate={}\n", *tried.suggestion)
                                 : "The loss did not fall at any rate, so none can be suggested.\n");
    return 0;
}

int bench(const BenchArguments& arguments) {
    const Project project = openProject(arguments.project, arguments.overrides);
    const Dataset dataset = loadDataset(project.data, ProgressLine("Reading the data").callback());
    Device device;
    Timing timing{};
    arguments.device.withFallback(
        [&](const Device& chosen) {
            device = chosen;
            device.verifyTraining(project, dataset.forTraining());
            timing =
                timeSteps(project, dataset.forTraining(), [&] { return device.open(); }, arguments.seconds);
        },
        [](const std::string& note) { printProblems({{Problem::Severity::Warning, note}}); });
    const Program training = trainingProgram(project, modelSchema(project, dataset.forTraining().schema));
    const double rate = static_cast<double>(timing.batch) / timing.stepSeconds;
    printResult(arguments,
                {{"step_ms", timing.stepSeconds * 1e3},
                 {"samples_per_second", rate},
                 {"first_step_s", timing.firstStepSeconds},
                 {"multiply_adds", multiplyAddsOfStep(training) * static_cast<double>(timing.batch)},
                 {"device", device.name()},
                 {"threads", device.threads}},
                fmt::format("{:.4g} ms a step, {:.0f} samples/s, first step after {:.3f} s ({}).\n",
                            timing.stepSeconds * 1e3, rate, timing.firstStepSeconds, device.description()));
    return 0;
}

}  // namespace espalier::cli
