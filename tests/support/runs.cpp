#include "tests/support/runs.h"

#include "core/data/new_project.h"

namespace espalier::test {
namespace {

void trainToEnd(Trainer& trainer, int64_t steps) {
    while (!trainer.finished() && steps-- > 0) trainer.advance();
    trainer.save();
}

std::string curvesOf(const Checkpoint& checkpoint) {
    History<EpochRecord> history;
    for (EpochRecord record : checkpoint.progress.history) {
        record.seconds = 0;
        history.append(record);
    }
    return metricsCsv(history, checkpoint.model.schema);
}

}  // namespace

Project plantsProject(const Scratch& scratch, const std::string& target) {
    DataSpec spec = dataAt(scratch.write("plants.csv", plantsCsv()));
    if (!target.empty()) spec.targets = {target};
    Project project = suggestProject(spec, loadDataset(spec));
    project.training.settings["epochs"] = 30;
    return project;
}

Project stripesProject(const Scratch& scratch, const std::string& training, int pictures) {
    Project project = projectOf({}, R"({"name": "c/1", "type": "conv2d", "filters": 6, "padding": "same"},
        {"name": "norm", "type": "batch_norm"}, {"name": "act", "type": "relu"}, {"name": "pool", "type": "max_pool2d"},
        {"name": "flat", "type": "flatten"}, {"name": "drop", "type": "dropout"},
        {"name": "out", "type": "dense", "units": "auto"}, {"name": "loss", "type": "softmax_cross_entropy"})",
                                training);
    project.data = dataAt(writeStripes(scratch, pictures));
    return project;
}

void train(const Project& project, const Path& folder, int64_t steps, const Device& device) {
    Trainer trainer(project, std::make_shared<Dataset>(loadDataset(project.data)), folder, device);
    trainToEnd(trainer, steps);
}

void resume(const Path& folder, int64_t steps) {
    Trainer trainer(RunFolder::open(folder), loadCheckpoint(folder / "last.h5"), {});
    trainToEnd(trainer, steps);
}

std::string differenceBetween(const Path& run, const Path& other) {
    for (const std::string file : {"last.h5", "best.h5"}) {
        const Checkpoint ours = loadCheckpoint(run / file), theirs = loadCheckpoint(other / file);
        if (ours.model.weights.empty() || ours.model.weights != theirs.model.weights)
            return "the weights of " + file;
        if (ours.optimizer != theirs.optimizer) return "the optimiser of " + file;
        if (curvesOf(ours) != curvesOf(theirs)) return "the curves of " + file;
        if (file == "last.h5" &&
            bytesOf(run / "metrics.csv") != metricsCsv(ours.progress.history, ours.model.schema))
            return "metrics.csv";
    }
    return {};
}

}  // namespace espalier::test
