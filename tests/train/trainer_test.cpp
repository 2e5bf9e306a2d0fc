// Whole runs: learning, stopping and resuming, divergence, and the files that they leave.
#include "core/train/trainer.h"

#include <cmath>
#include <csignal>

#include <sys/resource.h>

#include "core/data/new_project.h"
#include "tests/support/support.h"

namespace espalier::test {
namespace {

namespace fs = std::filesystem;

constexpr const char* kImageNetwork = R"({"name": "c/1", "type": "conv2d", "filters": 6, "padding": "same"},
    {"name": "norm", "type": "batch_norm"}, {"name": "act", "type": "relu"}, {"name": "pool", "type": "max_pool2d"},
    {"name": "flat", "type": "flatten"}, {"name": "drop", "type": "dropout"},
    {"name": "out", "type": "dense", "units": "auto"}, {"name": "loss", "type": "softmax_cross_entropy"})";

Project suggestedFor(const Scratch& scratch, const std::string& target = {}) {
    DataSpec spec = dataAt(scratch.write("plants.csv", plantsCsv()));
    if (!target.empty()) spec.targets = {target};
    Project project = suggestProject(spec, loadDataset(spec));
    project.training.settings["epochs"] = 30;
    return project;
}

/// Stops after `steps`, if the run is longer.
void train(const Project& project, const Path& folder, int64_t steps = INT64_MAX, const Device& device = {}) {
    Trainer trainer(project, std::make_shared<Dataset>(loadDataset(project.data)), folder, device);
    while (!trainer.finished() && steps-- > 0) trainer.advance();
    trainer.save();
}

void resume(const Path& folder, int64_t steps = INT64_MAX) {
    Trainer trainer(RunFolder::open(folder), loadCheckpoint(folder / "last.h5"), {});
    while (!trainer.finished() && steps-- > 0) trainer.advance();
    trainer.save();
}

std::string curvesOf(const Checkpoint& checkpoint) {
    std::vector<EpochRecord> history = checkpoint.progress.history;
    for (EpochRecord& record : history) record.seconds = 0;
    return metricsCsv(history, checkpoint.model.schema);
}

}  // namespace

class TrainerTest : public QObject {
    Q_OBJECT
private slots:
    void learnsClassesOnBothBackends() {
        const Scratch scratch;
        for (const std::string device : {"cpu", "reference"}) {
            train(suggestedFor(scratch), scratch / device, INT64_MAX, {device});
            QCOMPARE_GT(scoreOnTestSet(loadCheckpoint(scratch / device / "best.h5"), {device}).metric, 0.9);
        }
    }

    void reportsRegressionInTheTargetsOwnUnit() {
        const Scratch scratch;
        train(suggestedFor(scratch, "height"), scratch / "run");
        const Checkpoint best = loadCheckpoint(scratch / "run/best.h5");
        const Array predicted = predict(best.model, datasetOf(best).samples, {});
        const QList<QByteArray> lines = QByteArray::fromStdString(plantsCsv()).split('\n');
        double squares = 0;
        for (const int32_t row : best.split.test)
            squares += std::pow(predicted.values[row] - lines[row + 1].split(',')[0].toDouble(), 2);
        const double rmse = std::sqrt(squares / static_cast<double>(best.split.test.size()));
        QCOMPARE_LT(std::abs(scoreOnTestSet(best, {}).metric - rmse), 1e-4);
        QCOMPARE_LT(rmse, 3.0);  // The noise is 2, and the spread 8.
    }

    void resumesMidEpochToTheSameBits() {
        const Scratch scratch;
        Project project =
            projectOf({}, kImageNetwork,
                      R"({"schedule": "cosine", "batch_size": 16, "epochs": 4, "learning_rate": 0.01})");
        project.data = dataAt(writeStripes(scratch, 300));
        train(project, scratch / "whole", INT64_MAX, {.threads = 3});
        train(project, scratch / "broken", 7, {.threads = 3});
        resume(scratch / "broken", 23);
        resume(scratch / "broken");
        for (const char* file : {"last.h5", "best.h5"}) {
            const Checkpoint whole = loadCheckpoint(scratch / "whole" / file);
            const Checkpoint broken = loadCheckpoint(scratch / "broken" / file);
            QVERIFY(whole.model.weights.contains("c/1.weight"));
            QVERIFY(whole.model.weights == broken.model.weights);
            QVERIFY(whole.optimizer == broken.optimizer);
            QCOMPARE(curvesOf(broken), curvesOf(whole));
        }
    }

    void theBestCheckpointHasTheLeastValidationLoss() {
        const Scratch scratch;
        train(suggestedFor(scratch, "soil"), scratch / "run");  // Noise, so it overfits.
        const std::vector<EpochRecord> history = loadCheckpoint(scratch / "run/last.h5").progress.history;
        const EpochRecord least =
            std::ranges::min(history, {}, [](const EpochRecord& record) { return record.validation.loss; });
        QVERIFY(least.epoch < 30);
        Checkpoint best = loadCheckpoint(scratch / "run/best.h5");
        QCOMPARE(best.progress.step, least.step);
        for (const int batch : {1, 7, 64}) {
            best.model.project.training.settings["batch_size"] = batch;
            const Score score = evaluate(best.model, datasetOf(best).samples, best.split.validation, {});
            QCOMPARE(score.metric, least.validation.metric);
            QCOMPARE_LT(std::abs(score.loss - least.validation.loss), 1e-6);
        }
    }

    void stopsEarlyAndCutsTheRateAlikeWhenResumed() {
        const Scratch scratch;
        Project project = suggestedFor(scratch, "soil");
        project.training.schedule = {"plateau", {{"patience", 1}, {"factor", 0.5}}};
        project.training.settings["patience"] = 6;
        train(project, scratch / "whole");
        const Checkpoint whole = loadCheckpoint(scratch / "whole/last.h5");
        QCOMPARE(std::ssize(whole.progress.history), whole.progress.bestEpoch + 6);
        QCOMPARE_LT(whole.progress.history.back().learningRate, 0.001);
        train(project, scratch / "broken", whole.progress.step - 2);
        resume(scratch / "broken");
        QCOMPARE(curvesOf(loadCheckpoint(scratch / "broken/last.h5")), curvesOf(whole));
    }

    void aFrozenLayerKeepsItsParametersAndStatistics() {
        const Scratch scratch;
        Project project =
            projectOf({}, replaced(kImageNetwork, R"("batch_norm")", R"("batch_norm", "frozen": true)"));
        project.data = dataAt(writeStripes(scratch));
        train(project, scratch / "start", 0);
        train(project, scratch / "later", 5);
        const NamedArrays later = loadCheckpoint(scratch / "later/last.h5").model.weights;
        for (const auto& [name, start] : loadCheckpoint(scratch / "start/last.h5").model.weights) {
            QVERIFY2((later.at(name) == start) == name.starts_with("norm."), name.c_str());
        }
    }

    void oneLogitGivesBothClassesTheirProbabilities() {
        const Scratch scratch;
        Project project = projectOf(
            {},
            R"({"name": "out", "type": "dense", "units": 1}, {"name": "loss", "type": "binary_cross_entropy"})",
            R"({"learning_rate": 0.1, "epochs": 20})");
        project.data = dataAt(scratch.write("two.csv", replaced(plantsCsv(), "sedge", "iris")));
        train(project, scratch / "run");
        const Checkpoint best = loadCheckpoint(scratch / "run/best.h5");
        QCOMPARE_GT(scoreOnTestSet(best, {}).metric, 0.9);
        const Samples samples = datasetOf(best).samples;
        const float logit = predict(best.model, samples, {}, "out").values[0];
        QCOMPARE_LT(std::abs(predict(best.model, samples, {}).values[1] * (1 + std::exp(-logit)) - 1), 1e-5F);
    }

    void aLoneLastSampleStillTrainsWithBatchNorm() {
        const Scratch scratch;
        train(
            projectOf(
                R"({"kind": "random", "samples": 17, "inputs": {"x": {"shape": [3]}}, "target": {"shape": [3]}, "split": {"test": 0, "validation": 0}})",
                R"({"name": "norm", "type": "batch_norm"}, {"name": "loss", "type": "mean_squared_error"})",
                R"({"batch_size": 8})"),
            scratch / "run");
        const Checkpoint last = loadCheckpoint(scratch / "run/last.h5");
        QCOMPARE(last.progress.history.back().training.samples, 17);
        for (const float variance : last.model.weights.at("norm.running_var").values)
            QVERIFY(variance > 0.2 && variance < 3);
    }

    void aNanStopsTheRunAndKeepsTheLastGoodCheckpoint() {
        const Scratch scratch;
        Project project = suggestedFor(scratch, "height");
        project.training = {
            {"sgd"}, {}, {"cosine", {{"warmup", 0.9}}}, {{"learning_rate", 20.0}, {"epochs", 100}}};
        VERIFY_ERROR(train(project, scratch / "run"), "NaN", "last good checkpoint", "lower learning rate");
        const Checkpoint last = loadCheckpoint(scratch / "run/last.h5");
        QVERIFY(last.progress.step > 0);
        QVERIFY(std::isfinite(evaluate(last.model, datasetOf(last).samples, last.split.validation, {}).loss));
        QCOMPARE(bytesOf(scratch / "run/metrics.csv"), metricsCsv(last.progress.history, last.model.schema));
    }

    void aFullDiskLeavesTheLastCheckpointWhole() {
        const Scratch scratch;
        train(suggestedFor(scratch), scratch / "run", 5);
        Trainer trainer(RunFolder::open(scratch / "run"), loadCheckpoint(scratch / "run/last.h5"), {});
        trainer.advance();
        rlimit before{};
        getrlimit(RLIMIT_FSIZE, &before);
        const rlimit tight{10'000, before.rlim_max};
        std::signal(SIGXFSZ, SIG_IGN);
        setrlimit(RLIMIT_FSIZE, &tight);
        const std::string error = errorOf([&] { trainer.save(); });
        setrlimit(RLIMIT_FSIZE, &before);
        VERIFY_SOUND(lacks(error, {"cannot be written"}));
        QCOMPARE(loadCheckpoint(scratch / "run/last.h5").progress.step, 5);
        QCOMPARE(std::distance(fs::directory_iterator(scratch / "run"), {}),
                 5);  // Its four files and its lock.
    }

    void guardsItsFolder() {
        const Scratch scratch;
        const Project project = suggestedFor(scratch);
        train(project, scratch / "run", 1);
        VERIFY_ERROR(train(project, scratch / "run"), "holds a run already");
        const RunFolder held = RunFolder::open(scratch / "run");
        VERIFY_ERROR(resume(scratch / "run"), "another program");
    }

    void noticesChangedDataAndFollowsMovedData() {
        const Scratch scratch;
        Project project = suggestedFor(scratch);
        project.data.path = scratch.write("old/plants.csv", plantsCsv());
        train(project, scratch / "old/run", 1);
        fs::rename(scratch / "old", scratch / "new");
        resume(scratch / "new/run", 1);
        scratch.write("new/plants.csv", plantsCsv(123));
        VERIFY_ERROR(resume(scratch / "new/run"), "has changed");
        fs::remove(scratch / "new/plants.csv");
        VERIFY_ERROR(resume(scratch / "new/run"), "no longer at", "--data");
    }

    void refusesDamagedCheckpoints() {
        const Scratch scratch;
        train(suggestedFor(scratch), scratch / "run", 1);
        const std::string whole = bytesOf(scratch / "run/last.h5");
        VERIFY_ERROR(loadCheckpoint(scratch.write("a.h5", "")), "a.h5", "not an HDF5 file");
        VERIFY_ERROR(loadCheckpoint(scratch.write("b.h5", whole.substr(0, whole.size() / 2))),
                     "cut off or damaged");
        const std::vector<float> weights =
            loadCheckpoint(scratch / "run/last.h5").model.weights.at("out.weight").values;
        const std::string stored(reinterpret_cast<const char*>(weights.data()), 16);
        VERIFY_ERROR(loadCheckpoint(scratch.write("c.h5", replaced(whole, stored, "sixteen new ones"))),
                     "damaged");
    }
};

}  // namespace espalier::test

QTEST_GUILESS_MAIN(espalier::test::TrainerTest)
#include "trainer_test.moc"
