#include "core/sweep/sweep.h"

#include <atomic>
#include <cmath>
#include <mutex>

#include "core/base/memory.h"
#include "core/data/io/files.h"
#include "core/model/device_choice.h"
#include "core/project/format/project_text.h"
#include "core/project/network/costs.h"
#include "core/project/network/programs.h"
#include "core/sweep/side_by_side.h"
#include "core/sweep/trial_run.h"
#include "core/sweep/trials.h"
#include "core/train/folder_lock.h"
#include "core/train/moving.h"

namespace espalier {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using State = Trial::State;

int64_t foldsOf(const SweepSpec& sweep) { return sweep.options().integer("folds"); }
int64_t runsPerTrial(const SweepSpec& sweep) { return foldsOf(sweep) * sweep.options().integer("repeats"); }

Path runFolder(const Path& folder, const SweepSpec& sweep, int64_t number, int64_t run) {
    Path trial = folder / fmt::format("trial-{}", number);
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

/// Counts in epochs. Any thread may add to it.
class ProgressMeter {
public:
    void begin(double planned) {
        planned_ = planned;
        start_ = steadySeconds();
    }
    void addTrained(double epochs) { trained_ += epochs; }
    /// Those that were trained before a stop, or that early stopping has saved.
    void addSpared(double epochs) { spared_ += epochs; }

    /// One thread at a time.
    void tell(const std::function<void(const SweepProgress&)>& listener) {
        const double seconds = steadySeconds() - start_;
        if (seconds < told_ + 0.25) return;
        told_ = seconds;
        const double done = std::min(planned_, trained_ + spared_);
        listener({done / planned_, seconds < 1 ? 0 : seconds / trained_ * (planned_ - done)});
    }

private:
    double planned_ = 1, start_ = 0, told_ = 0;
    std::atomic<double> trained_ = 0, spared_ = 0;
};

class Sweeper {
public:
    Sweeper(const Project& project, Path folder, const Device& device, const SweepListener& listener,
            Communicator* communicator)
        : project_(project),
          sweep_(project.sweep),
          folder_(std::move(folder)),
          device_(device),
          listener_(listener),
          communicator_(communicator) {}

    SweepResults run() {
        if (sweep_.isEmpty())
            throw Error("the project has no sweep. Add settings to vary, or folds or repeats.");
        planTrials();
        if (writes()) takeFolder();
        if (communicator_ != nullptr)
            communicator_->barrier();  // Nobody trains into a folder that is then refused.
        report(true);
        const int64_t rounds = countRounds();
        meter_.begin(plannedEpochs(rounds));
        for (int64_t round = 1; !results_.finished && playRound(round, rounds);) {
            if (goingOn().empty() && results_.best() == nullptr && reviveTheBest()) continue;
            if (round < rounds) dropTheWeak();
            results_.finished = round++ == rounds;
        }
        if (const Trial* best = results_.best(); best != nullptr && results_.finished && writes())
            saveProject(withValues(project_, results_.keys, best->values), bestProjectFile(folder_));
        report(true);
        return isCatchingUp() ? stored_ : results_;
    }

private:
    struct Task {
        Trial* trial;
        int64_t run;
    };

    bool writes() const { return communicator_ == nullptr || communicator_->rank() == 0; }

    Project inFold(Project project, int64_t fold) const {
        if (foldsOf(sweep_) > 1) project.data.fold = {fold + 1, foldsOf(sweep_)};
        return project;
    }

    Project projectOf(const Trial& trial, int64_t run) const {
        Project project = inFold(withValues(project_, results_.keys, trial.values), run % foldsOf(sweep_));
        project.sweep = {};
        if (const int64_t repeat = run / foldsOf(sweep_); repeat > 0)
            project.training.settings["seed"] = (project.training.seed() + repeat) % INT32_MAX;
        return project;
    }

    /// A trial whose network is unsound fails here, before anything is trained.
    void planTrials() {
        const DataSpec own = inFold(project_, 0).data;
        results_.fingerprint = data_.of(own)->binding.fingerprint;
        for (const Varied& varied : sweep_.varied) results_.keys.push_back(varied.key);
        for (std::vector<Value>& values : valuesToTry(project_))
            results_.trials.push_back({std::ssize(results_.trials) + 1, std::move(values)});
        if (data_.of(own)->binding.split.validation.empty())
            throw Error("trials are ranked on the validation set, but there is none. Set "
                        "data.split.validation above 0.");
        const bool variesData = std::ranges::any_of(results_.keys, [](const std::string& key) {
            return key.starts_with("data.") && !key.starts_with("data.augment.");
        });
        const TargetSchema target = modelSchema(project_, data_.of(own)->binding.schema).target;
        if (variesData && (!target.isUsed() || target.hasSeveralColumns()))
            throw Error("these trials are ranked by their loss, whose meaning changes with the data's "
                        "settings. Vary other settings.");
        for (int64_t fold = 0; variesData && fold < foldsOf(sweep_); ++fold)
            data_.admit(inFold(project_, fold).data);
        for (Trial& trial : results_.trials) {
            try {
                for (int64_t fold = 0; variesData && fold < foldsOf(sweep_); ++fold)
                    data_.admit(projectOf(trial, fold).data);
                measure(trial, *data_.of(projectOf(trial, 0).data));
            } catch (const Error& error) {
                trial.state = State::Failed;
                trial.failure = error.what();
            }
        }
        if (goingOn().empty())
            throw Error("no trial can be trained. The first: {}", results_.trials.front().failure);
    }

    void measure(Trial& trial, const Dataset& dataset) {
        const DataBinding& data = dataset.binding;
        const Project project = projectOf(trial, 0);
        const Schema schema = modelSchema(project, data.schema);
        const Program program = trainingProgram(project, schema);
        const double bytes =
            device_.plan(program, std::min(project.training.batchSize(), data.split.trainingSamples()))
                .bytes();
        requireMemory(bytes, "One step of this network", "Vary it within smaller sizes.");
        results_.cautions = cautionsOf(dataset, startOf(project, dataset));
        mostBytes_ = std::max(mostBytes_, bytes);
        hasLongRun_ = hasLongRun_ || mayRepayGpu(device_, project, dataset.forTraining(),
                                                 stepsOfRun(project, dataset.forTraining()));
        mostEpochs_ = std::max(mostEpochs_, project.training.inForceAt(INT64_MAX).epochs);
        // One RMSE over targets in several units would heed only the largest, so the loss ranks those.
        if (program.totals.contains(schema.metric().total) && !schema.target.hasSeveralColumns())
            results_.metric = &schema.metric();
        for (const auto& [name, state] : program.states) {
            if (state.role == StateSpec::Role::Parameter) trial.parameters += elementCount(state.shape);
        }
    }

    void takeFolder() {
        std::error_code ignored;
        makeFolder(folder_);
        const bool isNew = !fs::exists(sweptProjectFile(folder_));
        const auto isShown = [](const fs::directory_entry& entry) {
            return !entry.path().filename().native().starts_with('.');
        };
        if (isNew && std::ranges::any_of(std::vector(fs::directory_iterator(folder_, ignored), {}), isShown))
            throw Error("{} holds something other than a sweep. Choose a new or an empty folder.",
                        named(folder_));
        if (isNew) saveProject(project_, sweptProjectFile(folder_));
        lock_.emplace(lockFolder(folder_));
        if (!isSameSweep(openProject(sweptProjectFile(folder_)), project_)) {
            throw Error("{} holds a sweep with other settings. Choose another folder, or go on with that one "
                        "by sweeping {}.",
                        named(folder_), named(sweptProjectFile(folder_)));
        }
        if (!isSweepFolder(folder_)) return;
        stored_ = loadResults(folder_);
        if (stored_.fingerprint != results_.fingerprint) throw Error("{}", kDataHasChanged);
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

    /// For when all that were kept have failed. False if none is left.
    bool reviveTheBest() {
        int64_t revived = 0;
        for (const Trial* trial : results_.ranked()) {
            if (trial->state != State::Dropped || revived == sweep_.options().integer("halving")) continue;
            results_.trials[trial->number - 1].state = State::Unfinished;
            ++revived;
        }
        return revived > 0;
    }

    /// A sweep that is taken up again reads its runs round by round, and meanwhile keeps its stored ranking.
    bool isCatchingUp() const { return !results_.finished && results_.lagsBehind(stored_); }

    /// A run ends this round with one in so many of its epochs.
    int64_t cutIn(int64_t round, int64_t rounds) const {
        int64_t cut = 1;
        for (int64_t later = round; later < rounds; ++later) cut *= sweep_.options().integer("halving");
        return cut;
    }

    /// Those that the longest run adds in a round.
    double epochsIn(int64_t round, int64_t rounds) const {
        const int64_t before = round == 1 ? 0 : divideUp(mostEpochs_, cutIn(round - 1, rounds));
        return static_cast<double>(divideUp(mostEpochs_, cutIn(round, rounds)) - before);
    }

    /// This rank's, over all rounds.
    double plannedEpochs(int64_t rounds) {
        double epochs = 0;
        int64_t trials = std::ssize(goingOn());
        for (int64_t round = 1; round <= rounds;
             ++round, trials = divideUp(trials, sweep_.options().integer("halving")))
            epochs += epochsIn(round, rounds) *
                      static_cast<double>(divideUp(trials * runsPerTrial(sweep_),
                                                   communicator_ != nullptr ? communicator_->size() : 1));
        return epochs;
    }

    void playTogether(const std::vector<Task>& tasks, int64_t round, int64_t rounds) {
        const std::shared_ptr<const Dataset> dataset =
            data_.of(projectOf(*tasks.front().trial, tasks.front().run).data);
        const auto play = [&](size_t index, const Device& device, const std::function<bool()>& mustStop) {
            const Task& task = tasks[index];
            const Project project = projectOf(*task.trial, task.run);
            double trained = 0;
            const auto onTrained = [&](double epochs) {
                trained += epochs;
                meter_.addTrained(epochs);
                if (const std::unique_lock lock(mutex_, std::try_to_lock); lock && writes())
                    meter_.tell(listener_.onProgress);
            };
            const RunOutcome outcome =
                bringTo(divideUp(project.training.inForceAt(INT64_MAX).epochs, cutIn(round, rounds)), project,
                        dataset, runFolder(folder_, sweep_, task.trial->number, task.run), device, mustStop,
                        onTrained);
            meter_.addSpared(epochsIn(round, rounds) - trained);
            const std::scoped_lock lock(mutex_);
            outcomes_[task.trial->number - 1][task.run] = outcome;
            judge(*task.trial, round, rounds);
            report(false);
        };
        // Short trials are quicker side by side on the CPU than one at a time on a GPU.
        runSideBySide(tasks.size(), hasLongRun_ ? device_ : device_.forShortJob(), mostBytes_,
                      listener_.mustStop, play);
    }

    /// False if it was stopped.
    bool playRound(int64_t round, int64_t rounds) {
        const std::vector<Trial*> trials = goingOn();
        outcomes_.assign(results_.trials.size(), std::vector<RunOutcome>(runsPerTrial(sweep_)));

        int64_t dealt = 0;
        // Those that read the same data go together.
        std::map<std::tuple<int64_t, SettingValues, SettingValues>, std::vector<Task>> groups;
        for (int64_t fold = 0; fold < foldsOf(sweep_); ++fold) {
            for (Trial* trial : trials) {
                const DataSpec data = projectOf(*trial, fold).data;
                for (int64_t run = fold; run < runsPerTrial(sweep_); run += foldsOf(sweep_)) {
                    if (communicator_ == nullptr || dealt++ % communicator_->size() == communicator_->rank())
                        groups[{fold, data.settings, data.augment}].push_back({trial, run});
                }
            }
        }
        for (const auto& group : groups) {
            if (!listener_.mustStop()) playTogether(group.second, round, rounds);
        }
        if (communicator_ != nullptr) shareOutcomes(*communicator_, outcomes_);
        return std::ranges::count_if(trials, [&](Trial* trial) { return judge(*trial, round, rounds); }) ==
               std::ssize(trials);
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
        if (!writes() || isCatchingUp() || (!always && now - lastReport_ < 300ms)) return;
        saveResults(results_, folder_);
        listener_.onResults(results_);
        lastReport_ = std::chrono::steady_clock::now();
    }

    const Project& project_;
    const SweepSpec& sweep_;
    Path folder_;
    Device device_;
    const SweepListener& listener_;
    Communicator* communicator_;
    std::optional<LockedFile> lock_;
    SweepResults results_, stored_;
    double mostBytes_ = 1;
    bool hasLongRun_ = false;
    int64_t mostEpochs_ = 1;
    TrialData data_;
    ProgressMeter meter_;
    /// Of the round under way, by trial and run.
    std::vector<std::vector<RunOutcome>> outcomes_;
    std::mutex mutex_;
    std::chrono::steady_clock::time_point lastReport_;
};

}  // namespace

SweepResults runSweep(const Project& project, const Path& folder, const Device& device,
                      const SweepListener& listener, Communicator* communicator) {
    return Sweeper(project, folder, device, listener, communicator).run();
}

bool isSameSweep(const Project& first, const Project& second) {
    const auto essence = [](Project project) {
        project.layout.clear();
        for (auto& [name, block] : project.blocks) block.layout.clear();
        project.data.path = project.data.testPath = project.data.annotations = Path();
        project.training.startFrom = project.training.startFrom.filename();
        return formatProject(project);
    };
    return essence(first) == essence(second);
}

Path runOfTrial(const Path& folder, const SweepSpec& sweep, int64_t number) {
    return runFolder(folder, sweep, number, 0);
}

}  // namespace espalier
