// Whole runs: learning, stopping and resuming, divergence, and the files that they leave.
#include "core/train/trainer.h"

#include <QFile>
#include <cmath>
#include <csignal>

#include <sys/resource.h>

#include "core/data/new_project.h"
#include "tests/support/runs.h"

namespace espalier::test {
namespace {

namespace fs = std::filesystem;

}  // namespace

class TrainerTest : public QObject {
    Q_OBJECT
private slots:
    void learnsClassesOnBothBackends() {
        const Scratch scratch;
        for (const DeviceType device : {DeviceType::Cpu, DeviceType::Reference}) {
            const auto run = scratch / (device == DeviceType::Cpu ? "cpu" : "reference");
            train(plantsProject(scratch), run, INT64_MAX, {device});
            QCOMPARE_GT(scoreOnTestSet(loadCheckpoint(run / "best.h5"), {device}).metric, 0.9);
        }
    }

    void reportsRegressionInTheTargetsOwnUnit() {
        const Scratch scratch;
        train(plantsProject(scratch, "height"), scratch / "run");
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
        const Project project = stripesProject(
            scratch, R"({"schedule": "cosine", "batch_size": 16, "epochs": 4, "learning_rate": 0.01})", 300);
        train(project, scratch / "whole", INT64_MAX, {.threads = 3});
        train(project, scratch / "broken", 7, {.threads = 3});
        resume(scratch / "broken", 23);
        resume(scratch / "broken");
        QVERIFY(loadCheckpoint(scratch / "whole/last.h5").model.weights.contains("c/1.weight"));
        VERIFY_SOUND(differenceBetween(scratch / "broken", scratch / "whole"));
    }

    void theBestCheckpointHasTheLeastValidationLoss() {
        const Scratch scratch;
        train(plantsProject(scratch, "soil"), scratch / "run");  // Noise, so it overfits.
        const History<EpochRecord> history = loadCheckpoint(scratch / "run/last.h5").progress.history;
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
        Project project = plantsProject(scratch, "soil");
        project.training.schedule = {"plateau", {{"patience", 1}, {"factor", 0.5}}};
        project.training.settings["patience"] = 6;
        train(project, scratch / "whole");
        const Checkpoint whole = loadCheckpoint(scratch / "whole/last.h5");
        QCOMPARE(std::ssize(whole.progress.history), whole.progress.bestEpoch + 6);
        QCOMPARE_LT(whole.progress.history.back().learningRate, 0.001);
        train(project, scratch / "broken", whole.progress.step - 2);
        resume(scratch / "broken");
        VERIFY_SOUND(differenceBetween(scratch / "broken", scratch / "whole"));
    }

    void aFrozenLayerKeepsItsParametersAndStatistics() {
        const Scratch scratch;
        Project project = stripesProject(scratch);
        std::ranges::find(project.network, "norm", &Layer::name)->settings["frozen"] = true;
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
        Project project = plantsProject(scratch, "height");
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
        train(plantsProject(scratch), scratch / "run", 5);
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
                 6);  // Its five files and its lock.
    }

    void aLongEpochIsSavedByTheClock() {
        const Scratch scratch;
        const Project project = stripesProject(scratch, R"({"batch_size": 2})");
        Trainer trainer(project, std::make_shared<Dataset>(loadDataset(project.data)), scratch / "run", {});
        trainer.advance();
        QCOMPARE(loadCheckpoint(scratch / "run/last.h5").progress.step, 0);
        trainer.advance(Trainer::Clock::now() + std::chrono::minutes(2));
        QCOMPARE(loadCheckpoint(scratch / "run/last.h5").progress.step, 2);
    }

    void aReaderKeepsTheCheckpointThatItOpened() {
        const Scratch scratch;
        train(plantsProject(scratch), scratch / "run", 5);
        QFile reader(scratch / "run/last.h5");
        QVERIFY(reader.open(QIODevice::ReadOnly));
        resume(scratch / "run", 5);
        QCOMPARE(loadCheckpoint(scratch.write("read.h5", reader.readAll().toStdString())).progress.step, 5);
        QCOMPARE(loadCheckpoint(scratch / "run/last.h5").progress.step, 10);
    }

    void guardsItsFolder() {
        const Scratch scratch;
        const Project project = plantsProject(scratch);
        train(project, scratch / "run", 1);
        VERIFY_ERROR(train(project, scratch / "run"), "holds a run already");
        const RunFolder held = RunFolder::open(scratch / "run");
        VERIFY_ERROR(resume(scratch / "run"), "another program");
    }

    void noticesChangedDataAndFollowsMovedData() {
        const Scratch scratch;
        Project project = plantsProject(scratch);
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
        train(plantsProject(scratch), scratch / "run", 1);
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

ESPALIER_TEST(TrainerTest)
#include "trainer_test.moc"
