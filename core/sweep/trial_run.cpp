#include "core/sweep/trial_run.h"

#include "core/data/files.h"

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
                   const Path& folder, const Device& device, const std::function<bool()>& mustStop) {
    const Path failure = folder / "diverged.txt";
    const int64_t stepsPerEpoch = stepsInAnEpoch(dataset->binding.split.trainingSamples(),
                                                 project.training.options().integer("batch_size"));
    const auto hasArrived = [&](const Progress& progress) {
        return std::ssize(progress.history) >= epochs || progress.isFinished(project.training, stepsPerEpoch);
    };
    std::optional<Trainer> trainer;
    try {
        if (isRunFolder(folder)) {
            const Path last = checkpointPath(folder, Which::Last);
            const Checkpoint stored = loadCheckpoint(last, Tensors::Skip);
            if (stored.fingerprint != dataset->binding.fingerprint || stored.split != dataset->binding.split)
                throw Error(
                    "the data has changed since this sweep began. Restore it, or sweep into a new folder.");
            if (hasArrived(stored.progress)) return outcomeOf(stored.progress, project.training, epochs);
            if (std::filesystem::exists(failure)) return {RunOutcome::Kind::Diverged};
            RunFolder locked = RunFolder::open(folder);
            trainer.emplace(std::move(locked), loadCheckpoint(last), device, dataset);
        } else {
            trainer.emplace(project, dataset, folder, device);
        }
        while (!hasArrived(trainer->progress()) && !mustStop()) trainer->advance();
        if (!trainer->finished()) trainer->save();
    } catch (const Diverged& diverged) {
        writeFile(failure, fmt::format("{}\n", diverged.what()));
        return {RunOutcome::Kind::Diverged};
    }
    return hasArrived(trainer->progress()) ? outcomeOf(trainer->progress(), project.training, epochs)
                                           : RunOutcome();
}

}  // namespace espalier
