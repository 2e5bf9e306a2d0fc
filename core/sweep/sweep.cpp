#include "core/sweep/sweep.h"

#include <QLockFile>
#include <atomic>
#include <cmath>
#include <future>
#include <mutex>

#include "core/data/files.h"
#include "core/project/costs.h"
#include "core/project/programs.h"
#include "core/project/project_text.h"
#include "core/runtime/memory.h"
#include "core/sweep/trial_run.h"
#include "core/sweep/trials.h"
#include "core/train/folder_lock.h"

namespace espalier {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using State = Trial::State;

/// What the steps of runs side by side may take together.
constexpr double kSideBySideBytes = 2e9;

int64_t foldsOf(const SweepSpec& sweep) { return sweep.options().integer("folds"); }
int64_t runsPerTrial(const SweepSpec& sweep) { return foldsOf(sweep) * sweep.options().integer("repeats"); }

Path runFolder(const Path& folder, const SweepSpec& sweep, int64_t number, int64_t run) {
    const Path trial = folder / fmt::format("trial-{}", number);
    if (runsPerTrial(sweep) == 1) return trial;
    return trial / fmt::format("fold-{}-repeat-{}", run % foldsOf(sweep) + 1, run / foldsOf(sweep) + 1);
}

Spread spreadOf(const std::vector<RunOutcome>& runs, double Score::* figure) {
    const auto count = static_cast<double>(runs.size());
    double mean = 0;
    double squares = 0;
    for (const RunOutcome& run : runs) mean += run.score.*figure / count;
    for (const RunOutcome& run : runs) squares += std::pow(run.score.*figure - mean, 2);
    return {mean, runs.size() > 1 ? std::sqrt(squares / (count - 1)) : NAN};
}

class Sweeper {
public:
    Sweeper(const Project& project, Path folder, const Device& device, const SweepListener& listener,
            Crew* crew)
        : project_(project),
          sweep_(project.sweep),
          folder_(std::move(folder)),
          device_(device),
          listener_(listener),
          crew_(crew) {}

    SweepResults run() {
        if (sweep_.varied.empty() && runsPerTrial(sweep_) == 1)
            throw Error("the project has no sweep. Add settings to vary, or folds or repeats.");
        planTrials();
        if (writes()) takeFolder();
        if (crew_ != nullptr) crew_->anyHas(false);  // Nobody trains into a folder that is then refused.
        report(true);
        const int64_t rounds = countRounds();
        for (int64_t round = 1; round <= rounds; ++round) {
            if (!playRound(round, rounds)) break;
            if (round < rounds) dropTheWeak();
            results_.finished = round == rounds;
        }
        if (const Trial* best = results_.best(); best != nullptr && results_.finished && writes())
            saveProject(withValues(project_, results_.keys, best->values), bestProjectFile(folder_));
        report(true);
        return results_;
    }

private:
    struct Task {
        Trial* trial;
        int64_t run;
    };

    bool writes() const { return crew_ == nullptr || crew_->rank() == 0; }

    /// Only one fold is in memory at a time. Each has preprocessing fitted to its own training rows.
    const std::shared_ptr<const Dataset>& datasetOf(int64_t fold) {
        if (std::exchange(loadedFold_, fold) != fold) {
            dataset_.reset();
            dataset_ = std::make_shared<const Dataset>(loadDataset(inFold(project_, fold).data));
        }
        return dataset_;
    }

    Project inFold(Project project, int64_t fold) const {
        if (foldsOf(sweep_) > 1) project.data.fold = {fold + 1, foldsOf(sweep_)};
        return project;
    }

    Project projectOf(const Trial& trial, int64_t run) const {
        Project project = inFold(withValues(project_, results_.keys, trial.values), run % foldsOf(sweep_));
        project.sweep = {};
        if (const int64_t repeat = run / foldsOf(sweep_); repeat > 0)
            project.training.settings["seed"] =
                (project.training.options().integer("seed") + repeat) % INT32_MAX;
        return project;
    }

    /// A trial whose network is unsound fails here, before anything is trained.
    void planTrials() {
        for (const Varied& varied : sweep_.varied) results_.keys.push_back(varied.key);
        for (std::vector<Value>& values : valuesToTry(project_))
            results_.trials.push_back({std::ssize(results_.trials) + 1, std::move(values)});
        const Dataset& dataset = *datasetOf(0);
        if (dataset.binding.split.validation.empty())
            throw Error("trials are ranked on the validation set, but there is none. Set "
                        "data.split.validation above 0.");
        results_.cautions = dataset.summary.cautions();
        for (Trial& trial : results_.trials) {
            try {
                measure(trial, dataset.binding);
            } catch (const Error& error) {
                trial.state = State::Failed;
                trial.failure = error.what();
            }
        }
        if (goingOn().empty())
            throw Error("no trial can be trained. The first: {}", results_.trials.front().failure);
    }

    void measure(Trial& trial, const DataBinding& data) {
        const Project project = projectOf(trial, 0);
        const Schema schema = modelSchema(project, data.schema);
        const Program program = trainingProgram(project, schema);
        const double bytes = bytesOfStep(program, std::min(project.training.options().integer("batch_size"),
                                                           data.split.trainingSamples()));
        requireMemory(bytes, "One step of this network", "Vary it within smaller sizes.");
        mostBytes_ = std::max(mostBytes_, bytes);
        mostEpochs_ = std::max(mostEpochs_, project.training.inForceAt(INT64_MAX).epochs);
        if (program.totals.contains(kCorrectTotal) || program.totals.contains(kSquaredErrorTotal))
            results_.metric = metricName(schema);
        for (const auto& [name, state] : program.states) {
            if (state.role == StateSpec::Role::Parameter) trial.parameters += elementCount(state.shape);
        }
    }

    void takeFolder() {
        std::error_code ignored;
        fs::create_directories(folder_, ignored);
        const bool isNew = !fs::exists(sweptProjectFile(folder_));
        if (isNew && !fs::is_empty(folder_, ignored))
            throw Error(
                "{} holds something other than a sweep, or cannot be made. Choose a new or an empty folder.",
                named(folder_));
        if (isNew) saveProject(project_, sweptProjectFile(folder_));
        lock_ = lockFolder(folder_);
        if (!isSameSweep(loadProject(sweptProjectFile(folder_)), project_)) {
            throw Error("{} holds a sweep with other settings. Choose another folder, or go on with that one "
                        "by sweeping {}.",
                        named(folder_), named(sweptProjectFile(folder_)));
        }
    }

    std::vector<Trial*> goingOn() {
        std::vector<Trial*> trials;
        for (const Trial* trial : results_.ranked()) {
            if (trial->state == State::Unfinished) trials.push_back(&results_.trials[trial->number - 1]);
        }
        return trials;
    }

    /// As many as leave the first round an epoch, and the last at least two trials to choose from.
    int64_t countRounds() {
        const int64_t factor = sweep_.options().integer("halving");
        int64_t rounds = 1;
        for (int64_t cut = factor; factor > 1 && cut < std::ssize(goingOn()) && cut <= mostEpochs_;
             cut *= factor)
            ++rounds;
        return rounds;
    }

    void dropTheWeak() {
        const std::vector<Trial*> trials = goingOn();
        for (Trial* trial :
             std::span(trials).subspan(divideUp(std::ssize(trials), sweep_.options().integer("halving"))))
            trial->state = State::Dropped;
    }

    /// False if it was stopped.
    bool playRound(int64_t round, int64_t rounds) {
        const std::vector<Trial*> trials = goingOn();
        outcomes_.assign(results_.trials.size(), std::vector<RunOutcome>(runsPerTrial(sweep_)));
        int64_t cut = 1;
        for (int64_t later = round; later < rounds; ++later) cut *= sweep_.options().integer("halving");
        int64_t dealt = 0;
        for (int64_t fold = 0; fold < foldsOf(sweep_); ++fold) {
            std::vector<Task> tasks;
            for (Trial* trial : trials) {
                for (int64_t run = fold; run < runsPerTrial(sweep_); run += foldsOf(sweep_)) {
                    if (crew_ == nullptr || dealt++ % crew_->size() == crew_->rank())
                        tasks.push_back({trial, run});
                }
            }
            if (tasks.empty() || listener_.mustStop()) continue;
            datasetOf(fold);
            sideBySide(tasks, [&](const Task& task, const Device& device) {
                const Project project = projectOf(*task.trial, task.run);
                const RunOutcome outcome =
                    bringTo(divideUp(project.training.inForceAt(INT64_MAX).epochs, cut), project, dataset_,
                            runFolder(folder_, sweep_, task.trial->number, task.run), device,
                            [&] { return failed_ || listener_.mustStop(); });
                const std::scoped_lock lock(mutex_);
                outcomes_[task.trial->number - 1][task.run] = outcome;
                judge(*task.trial, round, rounds);
                report(false);
            });
        }
        if (crew_ != nullptr) shareOutcomes();
        return std::ranges::count_if(trials, [&](Trial* trial) { return judge(*trial, round, rounds); }) ==
               std::ssize(trials);
    }

    /// Each run takes one core if there are runs enough, as that loses least to sharing.
    void sideBySide(const std::vector<Task>& tasks,
                    const std::function<void(const Task&, const Device&)>& work) {
        const Device whole = device_.resolved();
        const auto fitting = static_cast<int64_t>(kSideBySideBytes / mostBytes_);
        const int64_t width = whole.name == "cuda" ? 1
                                                   : std::clamp<int64_t>(std::min(fitting, std::ssize(tasks)),
                                                                         1, whole.threads);
        Device each = device_;
        each.threads = static_cast<int>(whole.threads / width);
        std::atomic<size_t> next = 0;
        const auto serve = [&] {
            try {
                for (size_t task = next++; task < tasks.size() && !failed_ && !listener_.mustStop();
                     task = next++)
                    work(tasks[task], each);
            } catch (...) {
                failed_ = true;
                throw;
            }
        };
        std::vector<std::future<void>> workers(width);
        for (std::future<void>& worker : workers) worker = std::async(std::launch::async, serve);
        for (std::future<void>& worker : workers) worker.get();
    }

    /// Each outcome is known to one member, and the others add zeros.
    void shareOutcomes() {
        std::vector<double> numbers;
        for (const std::vector<RunOutcome>& runs : outcomes_) {
            for (const auto& [kind, epochs, score] : runs) {
                const bool scored = kind == RunOutcome::Kind::Scored;
                numbers.insert(numbers.end(), {static_cast<double>(kind), static_cast<double>(epochs),
                                               scored ? score.loss : 0, scored ? score.metric : 0});
            }
        }
        crew_->sum(std::span(numbers));
        const double* number = numbers.data();
        for (std::vector<RunOutcome>& runs : outcomes_) {
            for (RunOutcome& run : runs) {
                run = {static_cast<RunOutcome::Kind>(std::lround(number[0])),
                       std::llround(number[1]),
                       {0, number[2], number[3]}};
                number += 4;
            }
        }
    }

    /// Says whether all its runs of this round are in.
    bool judge(Trial& trial, int64_t round, int64_t rounds) {
        const std::vector<RunOutcome>& runs = outcomes_[trial.number - 1];
        if (std::ranges::count(runs, RunOutcome::Kind::Unknown, &RunOutcome::kind) > 0) return false;
        if (std::ranges::count(runs, RunOutcome::Kind::Diverged, &RunOutcome::kind) > 0) {
            trial = {trial.number, trial.values, State::Failed,   trial.parameters, 0, 0,
                     {},           {},           "it turned NaN."};
            return true;
        }
        trial.rounds = round;
        trial.epochs = std::ranges::max(runs, {}, &RunOutcome::epochs).epochs;
        trial.loss = spreadOf(runs, &Score::loss);
        trial.metric = spreadOf(runs, &Score::metric);
        if (round == rounds) trial.state = State::Finished;
        return true;
    }

    void report(bool always) {
        const auto now = std::chrono::steady_clock::now();
        if (!writes() || (!always && now - lastReport_ < 300ms)) return;
        saveResults(results_, folder_);
        listener_.onResults(results_);
        lastReport_ = std::chrono::steady_clock::now();
    }

    const Project& project_;
    const SweepSpec& sweep_;
    Path folder_;
    Device device_;
    const SweepListener& listener_;
    Crew* crew_;
    std::unique_ptr<QLockFile> lock_;
    SweepResults results_;
    double mostBytes_ = 1;
    int64_t mostEpochs_ = 1;
    std::shared_ptr<const Dataset> dataset_;
    int64_t loadedFold_ = -1;
    /// Of the round under way, by trial and run.
    std::vector<std::vector<RunOutcome>> outcomes_;
    std::mutex mutex_;
    std::atomic<bool> failed_ = false;
    std::chrono::steady_clock::time_point lastReport_;
};

}  // namespace

SweepResults runSweep(const Project& project, const Path& folder, const Device& device,
                      const SweepListener& listener, Crew* crew) {
    return Sweeper(project, folder, device, listener, crew).run();
}

bool isSameSweep(const Project& first, const Project& second) {
    const auto essence = [](Project project) {
        project.layout.clear();
        for (auto& [name, block] : project.blocks) block.layout.clear();
        project.data.path = project.data.testPath = Path();
        return formatProject(project);
    };
    return essence(first) == essence(second);
}

Path runOfTrial(const Path& folder, const SweepSpec& sweep, int64_t number) {
    return runFolder(folder, sweep, number, 0);
}

}  // namespace espalier
