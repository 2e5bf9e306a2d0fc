#include "core/sweep/trial_run.h"

#include <cmath>

#include "core/data/io/files.h"
#include "core/project/network/lowering.h"

namespace espalier {
namespace {

RunOutcome outcomeOf(const Progress& progress, const Training& training, int64_t epochs) {
    RunOutcome outcome{RunOutcome::Kind::Scored, std::min(epochs, std::ssize(progress.history))};
    for (const EpochRecord& record : std::span(progress.history).first(outcome.epochs)) {
        if (record.epoch == 1 || isBetter(record.validation, outcome.score, training))
            outcome.score = record.validation;
    }
    return outcome;
}

}  // namespace

RunOutcome bringTo(int64_t epochs, const Project& project, const std::shared_ptr<const Dataset>& dataset,
                   const Path& folder, const Device& device, const std::function<bool()>& mustStop,
                   const std::function<void(double epochs)>& onTrained) {
    const Path failure = folder / "diverged.txt";
    const int64_t stepsPerEpoch = project.training.stepsPerEpoch(dataset->binding.split.trainingSamples());
    const auto hasArrived = [&](const Progress& progress) {
        return std::ssize(progress.history) >= epochs || progress.isFinished(project.training, stepsPerEpoch);
    };
    std::optional<Trainer> trainer;
    try {
        if (isRunFolder(folder)) {
            const Path last = checkpointPath(folder, Which::Last);
            const Checkpoint stored = loadCheckpoint(last, Tensors::Skip);
            if (stored.fingerprint != dataset->binding.fingerprint) throw Error("{}", kDataHasChanged);
            // A run keeps the split and the preprocessing that it began with, which an older release chose.
            const bool isAlike = stored.split == dataset->binding.split &&
                                 stored.model.schema == modelSchema(project, dataset->binding.schema);
            if (hasArrived(stored.progress)) return outcomeOf(stored.progress, project.training, epochs);
            if (std::filesystem::exists(failure)) return {RunOutcome::Kind::Diverged};
            RunFolder locked = RunFolder::open(folder);
            trainer.emplace(std::move(locked), loadCheckpoint(last), device, isAlike ? dataset : nullptr);
        } else {
            trainer.emplace(project, dataset, folder, device);
        }
        while (!hasArrived(trainer->progress()) && !mustStop()) {
            trainer->advance();
            onTrained(1 / static_cast<double>(stepsPerEpoch));
        }
        if (!trainer->finished()) trainer->save();
    } catch (const Diverged& diverged) {
        writeFile(failure, fmt::format("{}\n", diverged.what()));
        return {RunOutcome::Kind::Diverged};
    }
    return hasArrived(trainer->progress()) ? outcomeOf(trainer->progress(), project.training, epochs)
                                           : RunOutcome();
}

void shareOutcomes(Communicator& communicator, std::vector<std::vector<RunOutcome>>& outcomes) {
    std::vector<double> numbers;  // An unknown outcome is all zeros.
    for (const std::vector<RunOutcome>& runs : outcomes) {
        for (const auto& [kind, epochs, score] : runs) {
            const bool scored = kind == RunOutcome::Kind::Scored;
            numbers.insert(numbers.end(), {static_cast<double>(kind), static_cast<double>(epochs),
                                           scored ? score.loss : 0, scored ? score.metric : 0});
        }
    }
    communicator.allReduce(std::span(numbers));
    const double* number = numbers.data();
    for (std::vector<RunOutcome>& runs : outcomes) {
        for (RunOutcome& run : runs) {
            run = {static_cast<RunOutcome::Kind>(std::lround(number[0])),
                   std::llround(number[1]),
                   {0, number[2], number[3]}};
            number += 4;
        }
    }
}

}  // namespace espalier
