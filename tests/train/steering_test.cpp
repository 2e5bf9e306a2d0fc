// Changes made mid-run, forks, the tracing of a NaN, and the comparison of runs.
#include "core/data/io/files.h"
#include "core/data/new_project.h"
#include "core/train/run_record.h"
#include "tests/support/runs.h"

namespace espalier::test {
namespace {

/// The layer that is blamed, and then the message.
std::string blameFor(const Scratch& scratch, const std::string& layers, const std::string& training = "{}") {
    Project project = projectOf({}, layers + R"(, {"name": "out", "type": "dense", "units": "auto"},
        {"name": "loss", "type": "softmax_cross_entropy"})",
                                training);
    project.data = dataAt(scratch.write("plants.csv", plantsCsv()));
    std::filesystem::remove_all(scratch / "run");
    try {
        train(project, scratch / "run");
    } catch (const Diverged& error) {
        return fmt::format("[{}] {}", error.layer, error.what());
    }
    return "no NaN";
}

Layer& layerOf(Project& project, const std::string& name) {
    return *std::ranges::find(project.network, name, &Layer::name);
}

}  // namespace

class SteeringTest : public QObject {
    Q_OBJECT
private slots:
    void changesAreRecordedSoThatTheRunRepeats() {
        const Scratch scratch;
        const Project project =
            stripesProject(scratch, R"({"batch_size": 16, "epochs": 2, "schedule": "cosine"})");
        train(project, scratch / "run", 3);
        {
            Trainer trainer(RunFolder::open(scratch / "run"), loadCheckpoint(scratch / "run/last.h5"), {});
            trainer.change(0.05, 0);
            while (!trainer.finished()) trainer.advance();
            VERIFY_ERROR(trainer.change(0, 2), "2 epochs already");
            VERIFY_ERROR(trainer.change(0.1, 0), "more epochs");
            trainer.change(0, 5);
        }
        resume(scratch / "run");
        const RunRecord record = readRun(scratch / "run");
        QCOMPARE(record.progress.history.size(), 5U);
        QCOMPARE_GT(record.progress.history[2].learningRate, 0.01);
        train(loadProject(scratch / "run/project.espalier"), scratch / "again");
        VERIFY_SOUND(differenceBetween(scratch / "run", scratch / "again"));
    }

    void moreEpochsRenewThePatience() {
        const Scratch scratch;
        Project project = plantsProject(scratch, "soil");  // Noise, so that it stops early.
        project.training.settings["patience"] = 3;
        train(project, scratch / "run");
        Trainer trainer(RunFolder::open(scratch / "run"), loadCheckpoint(scratch / "run/last.h5"), {});
        const auto done = std::ssize(trainer.progress().history);
        QVERIFY(trainer.finished() && done < 27);
        trainer.change(0, done + 2);
        while (!trainer.finished()) trainer.advance();
        QCOMPARE(std::ssize(trainer.progress().history), done + 2);
    }

    void theCurveCountsEachSampleOnceThroughATornWrite() {
        const Scratch scratch;
        train(plantsProject(scratch), scratch / "run", 10);
        scratch.write("run/curve.csv", bytesOf(scratch / "run/curve.csv") + "12,1,0.1,84,9,0.5\n15,1,0");
        QCOMPARE(readRun(scratch / "run").curve.back().step, 10);
        resume(scratch / "run");
        const RunRecord record = readRun(scratch / "run");
        double ofPoints = 0, ofEpochs = 0;
        for (const CurvePoint& point : record.curve)
            ofPoints += point.score.loss * static_cast<double>(point.score.samples);
        for (const EpochRecord& epoch : record.progress.history)
            ofEpochs += epoch.training.loss * static_cast<double>(epoch.training.samples);
        QCOMPARE_LT(std::abs(ofPoints / ofEpochs - 1), 1e-5);
    }

    void aForkKeepsTheLayersThatFitAndTheRowsHeldOut() {
        const Scratch scratch;
        Project project = plantsProject(scratch);
        train(project, scratch / "parent");
        layerOf(project, "dense2").settings["units"] = 7;
        project.training.settings["seed"] = 99;
        const auto dataset = std::make_shared<Dataset>(loadDataset(project.data));
        const Inheritance inheritance = inherit(scratch / "parent/best.h5", project, *dataset);
        VERIFY_SOUND(lacks(inheritance.summary, {"1 layer from parent", R"("dense2" and "out")"}));
        const Trainer trainer(project, dataset, scratch / "fork", {}, inheritance);
        const Checkpoint parent = loadCheckpoint(scratch / "parent/best.h5"),
                         fork = loadCheckpoint(scratch / "fork/last.h5");
        QVERIFY(fork.model.weights.at("dense1.weight") == parent.model.weights.at("dense1.weight"));
        QVERIFY(fork.model.weights.at("out.bias") != parent.model.weights.at("out.bias"));
        QVERIFY(fork.split == parent.split && fork.progress.cautions.empty());
    }

    void aForkNeverQuietlyScoresRowsThatItsParentLearnt() {
        const Scratch scratch;
        Project project = plantsProject(scratch);
        train(project, scratch / "parent", 5);
        project.data.split["seed"] = 5;
        VERIFY_ERROR(inherit(scratch / "parent/last.h5", project, loadDataset(project.data)), "holds out");
        project.data.path = scratch.write("more.csv", plantsCsv(150));
        VERIFY_SOUND(lacks(inherit(scratch / "parent/last.h5", project, loadDataset(project.data)).caution,
                           {"has seen", "of those held out here"}));
        project.training.startFrom = scratch / "parent";
        train(project, scratch / "child", 5);
        VERIFY_SOUND(lacks(inherit(scratch / "child/last.h5", project, loadDataset(project.data)).caution,
                           {"has seen", "of those held out here"}));
    }

    void aPlantedNanIsTracedToItsLayer() {
        const Scratch scratch;
        VERIFY_SOUND(lacks(
            blameFor(
                scratch,
                R"({"name": "a", "type": "dense"}, {"name": "planted", "type": "log"}, {"name": "b", "type": "relu"})"),
            {"[planted] the output of", "at step 1,"}));
        VERIFY_SOUND(lacks(
            blameFor(
                scratch,
                R"({"name": "a", "type": "dense", "initializer": "zeros", "bias": false}, {"name": "b", "type": "tanh"},
            {"name": "planted", "type": "sqrt"}, {"name": "c", "type": "tanh"})"),
            {"[planted] the gradient of"}));
        const std::string late = blameFor(
            scratch,
            R"({"name": "a", "type": "dense"}, {"name": "planted", "type": "exp"}, {"name": "b", "type": "log"})",
            R"({"learning_rate": 30})");
        QVERIFY2(late.starts_with("[planted]") || late.starts_with("[b]"), late.c_str());
        QVERIFY2(late.find("at step 1,") == std::string::npos, late.c_str());
    }

    void aNanThatOnlyValidationMeetsIsTracedToo() {
        const Scratch scratch;
        std::string text = "size,y\n";
        for (int row = 1; row <= 100; ++row) text += fmt::format("{},{}.5\n", row == 95 ? -1 : row, row);
        Project project = projectOf(
            {},
            R"({"name": "planted", "type": "log"}, {"name": "out", "type": "dense", "units": 1}, {"name": "loss", "type": "mean_squared_error"})");
        project.data = dataAt(scratch.write("sizes.csv", text));
        project.data.settings["scaling"] = "none";
        project.data.split = {{"ordered", true}, {"test", 0.0}};
        VERIFY_ERROR(train(project, scratch / "run"),
                     R"(on validation samples, the output of log "planted")");
    }

    void runsDifferOnlyInWhatWasChanged() {
        const Scratch scratch;
        Project project = plantsProject(scratch);
        train(project, scratch / "a", 1);
        project.training.settings["clip_norm"] = 0.0;  // Its default.
        project.data.split["seed"] = 7;
        layerOf(project, "dense1").settings["units"] = 9;
        project.network.push_back({"spare", "dropout", {"x"}});
        train(project, scratch / "b", 1);
        const RunRecord a = readRun(scratch / "a"), b = readRun(scratch / "b");
        std::string found;
        for (const auto& [key, values] : differencesAmong({&a, &b}))
            found += fmt::format("{}: {}|{}; ", key, values[0], values[1]);
        QCOMPARE(found, "rows held out: set 1|set 2; data.split.seed: 1|7; network.dense1.units: 64|9; "
                        "network.spare: |dropout; ");
    }
};

}  // namespace espalier::test

ESPALIER_TEST(SteeringTest)
#include "steering_test.moc"
