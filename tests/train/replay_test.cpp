// A replay, judged by real runs that were stopped at the same steps.
#include "core/train/replay.h"

#include "core/train/checkpoint.h"
#include "tests/support/runs.h"

namespace espalier::test {

class ReplayTest : public QObject {
    Q_OBJECT
private slots:
    void itsFramesAreTheRunsOwnWeights() {
        const Scratch scratch;
        Project project = stripesProject(
            scratch,
            R"({"epochs": 8, "learning_rate": 0.3, "schedule": {"type": "plateau", "patience": 1}})");
        project.training.changes = {{.step = 5, .learningRate = 0.5}};
        train(project, scratch / "run");
        std::map<int64_t, NamedArrays> frames;
        replay(readRun(scratch / "run"), loadDataset(project.data), {},
               [&](int64_t step, NamedArrays weights) { frames[step] = std::move(weights); });
        QVERIFY(frames.rbegin()->second == loadCheckpoint(scratch / "run/last.h5").model.weights);
        train(project, scratch / "early", 3);
        QVERIFY(frames.at(3) == loadCheckpoint(scratch / "early/last.h5").model.weights);
    }
};

}  // namespace espalier::test

ESPALIER_TEST(ReplayTest)
#include "replay_test.moc"
