// Training and sweeping under the real mpirun, over this machine's loopback.
#include <QStandardPaths>
#include <csignal>

#include "core/base/cores.h"
#include "core/checks/checks.h"
#include "core/data/io/files.h"
#include "core/train/run_record.h"
#include "tests/support/runs.h"
#include "tests/support/shell.h"

namespace espalier::test {
namespace {

constexpr const char* kUnbound = "--oversubscribe --bind-to none";

void startRanks(QProcess& process, const Scratch& folder, int ranks, const QString& arguments,
                const QString& binding = kUnbound) {
    process.setWorkingDirectory(QString::fromStdString(folder / ""));
    process.start("mpirun",
                  QProcess::splitCommand(binding + " --allow-run-as-root --mca pml ob1 "
                                                   "--mca btl self,tcp --mca btl_tcp_if_include lo -n")
                      << QString::number(ranks)
                      << QCoreApplication::applicationDirPath() + "/../bin/espalier-cli"
                      << QProcess::splitCommand(arguments));
}

CommandResult onRanks(const Scratch& folder, int ranks, const QString& arguments,
                      const QString& binding = kUnbound) {
    QProcess process;
    startRanks(process, folder, ranks, arguments, binding);
    process.waitForFinished(-1);
    return {process.exitCode(), process.readAllStandardOutput().toStdString(),
            process.readAllStandardError().toStdString()};
}

std::string differenceInWeights(const Path& run, const Path& other) {
    const Checkpoint expected = loadCheckpoint(other / "last.h5");
    for (const auto& [name, value] : loadCheckpoint(run / "last.h5").model.weights) {
        const std::string fault = checks::compare(value, expected.model.weights.at(name), 1e-4);
        if (!fault.empty()) return fmt::format("{}: {}", name, fault);
    }
    return {};
}

}  // namespace

class RanksTest : public QObject {
    Q_OBJECT
private slots:
    void initTestCase() {
#ifndef ESPALIER_MPI
        QSKIP("This build has no MPI.");
#endif
        QVERIFY(!QStandardPaths::findExecutable("mpirun").isEmpty());
    }

    void ranksGiveTheWeightsOfOne_data() {
        QTest::addColumn<int>("ranks");
        QTest::addColumn<int>("batch");
        QTest::addColumn<QString>("target");
        QTest::addColumn<QString>("network");
        // There are 84 training rows.
        QTest::newRow("an odd batch, and a shorter last one") << 2 << 19 << "species" << "";
        QTest::newRow("a last batch that leaves a rank idle") << 3 << 20 << "height" << "";
        QTest::newRow("class weights beside another loss") << 2 << 19 << "species" << R"(
            {"name": "loss", "type": "softmax_cross_entropy", "class_weights": [1, 20, 0.2]},
            {"name": "plain", "type": "softmax_cross_entropy", "from": ["out"], "weight": 0.1})";
        QTest::newRow("a reduction over the batch") << 2 << 19 << "species" << R"(
            {"name": "loss", "type": "softmax_cross_entropy"},
            {"name": "peak", "type": "reduce_max", "from": ["out"], "axis": "batch"},
            {"name": "penalty", "type": "mean_loss"})";
    }

    void ranksGiveTheWeightsOfOne() {
        QFETCH(int, ranks);
        QFETCH(int, batch);
        QFETCH(QString, target);
        QFETCH(QString, network);
        const Scratch scratch;
        Project project = plantsProject(scratch, target.toStdString());
        if (!network.isEmpty())
            project.network =
                projectOf({}, R"({"name": "out", "type": "dense", "units": "auto"},)" + network.toStdString())
                    .network;
        saveProject(project, scratch / "p.espalier");
        const QString train =
            QString("train p.espalier --json --set training.epochs=10 --set training.clip_norm=1 "
                    "--set training.batch_size=%1 -o ")
                .arg(batch);
        const Json one = runCommand(scratch, train + "one").json();
        const CommandResult many = onRanks(scratch, ranks, train + "many");
        QVERIFY2(many.status == 0, many.error.c_str());
        QCOMPARE(many.json()["steps"].get<int>(), 50);
        QCOMPARE(many.json()["ranks"].get<int>(), ranks);
        QCOMPARE(many.json()["validation"]["samples"].dump(), one["validation"]["samples"].dump());
        VERIFY_SOUND(differenceInWeights(scratch / "many", scratch / "one"));
        const EpochRecord ofOne = readRun(scratch / "one").progress.history.back();
        const EpochRecord ofMany = readRun(scratch / "many").progress.history.back();
        QCOMPARE(ofMany.training.samples, ofOne.training.samples);
        QCOMPARE_LT(std::abs(ofMany.training.loss - ofOne.training.loss), 1e-4);
        QCOMPARE_LT(std::abs(ofMany.validation.metric - ofOne.validation.metric), 1e-4);
        QCOMPARE_LT(std::abs(ofMany.validation.loss - ofOne.validation.loss), 1e-4);
    }

    void theJobsCoresAreUsedUnlessABindingIsAskedFor() {
        const Shell shell;
        const auto threadsOf = [&](int ranks, const std::string& run, const QString& binding) {
            onRanks(shell, ranks,
                    QString::fromStdString("train p.espalier --set training.epochs=1 -o " + run), binding);
            return readRun(shell / run).progress.device.threads;
        };
        QCOMPARE(threadsOf(1, "alone", ""), availableCores());
        QCOMPARE(threadsOf(1, "bound", "--use-hwthread-cpus --bind-to hwthread"), 1);
        QCOMPARE(threadsOf(2, "two", "--oversubscribe"), (availableCores() + 1) / 2);
    }

    void tasksOfSrunAreToldToUseMpirun() {
        const Shell shell;
        qputenv("SLURM_STEP_NUM_TASKS", "2");
        const std::string fault = shell.refuses("train p.espalier -o run", {"srun", "mpirun"});
        qunsetenv("SLURM_STEP_NUM_TASKS");
        VERIFY_SOUND(fault);
        QVERIFY(!std::filesystem::exists(shell / "run"));
    }

    void theSignalOfTheSlurmScriptLeavesTimeToSave() {
        VERIFY_SOUND(lacks(readFile(ESPALIER_SOURCE "/docs/clusters.md", 1 << 20),
                           {"--signal=B:USR1@", "exec mpirun"}));
        const Shell shell;
        QProcess job;
        startRanks(job, shell, 2,
                   "train p.espalier -o run --set training.epochs=1000000 --set training.patience=0");
        QVERIFY(QTest::qWaitFor([&] { return std::filesystem::exists(shell / "run/best.h5"); }, 120'000));
        kill(static_cast<pid_t>(job.processId()), SIGUSR1);
        QVERIFY(job.waitForFinished(120'000));
        VERIFY_SOUND(lacks(job.readAllStandardOutput().toStdString(), {"Stopped and saved"}));
    }

    void batchNormAndAugmentationTrainAndResume() {
        const Scratch scratch;
        Project project =
            stripesProject(scratch, R"({"epochs": 4, "batch_size": 16, "learning_rate": 0.01})");
        project.data.augment["flip"] = "horizontal";
        saveProject(project, scratch / "p.espalier");
        QCOMPARE(onRanks(scratch, 2, "train p.espalier -o run").status, 0);
        const CommandResult resumed = onRanks(scratch, 2, "resume run --epochs 12 --json");
        QCOMPARE(resumed.status, 0);
        QCOMPARE_GT(resumed.json()["validation"]["accuracy"].get<double>(), 0.9);
    }

    void failuresEndAllRanksWithOneMessage() {
        const Shell shell;
        const CommandResult diverged =
            onRanks(shell, 2,
                    "train p.espalier -o run --set training.optimizer=sgd --set training.learning_rate=1e9");
        QCOMPARE(diverged.status, 1);
        QCOMPARE(QString::fromStdString(diverged.error).count("turned NaN"), 1);
        const CommandResult refused = onRanks(shell, 2, "train p.espalier -o run");
        QCOMPARE(refused.status, 1);
        VERIFY_SOUND(lacks(refused.error, {"holds a run already"}));
    }

    void aLostRankEndsTheJobWithTheCheckpointWhole() {
        const Shell shell;
        QProcess job;
        startRanks(job, shell, 2,
                   "train p.espalier -o run --set training.epochs=1000000 --set training.patience=0");
        QVERIFY(QTest::qWaitFor([&] { return std::filesystem::exists(shell / "run/best.h5"); }, 120'000));
        QVERIFY(readRun(shell / "run").isLive);
        QProcess finder;
        finder.start("pgrep", {"--newest", "--parent", QString::number(job.processId())});
        finder.waitForFinished();
        const int rank = finder.readAll().trimmed().toInt();
        QVERIFY(rank > 1);
        kill(rank, SIGKILL);
        QVERIFY(job.waitForFinished(120'000));
        QVERIFY(job.exitCode() != 0);
        const size_t epochs = readRun(shell / "run").progress.history.size();
        QCOMPARE(shell.run(QString("resume run --epochs %1").arg(epochs + 2)).status, 0);
    }

    void ranksShareOutASweep() {
        const Shell shell;
        const QString sweep =
            R"(sweep p.espalier --json --set training.epochs=9 --set sweep.trials=7 --set sweep.folds=2 )"
            R"(--set "sweep.vary={"""training.learning_rate""": {"""from""": 1e-5, """to""": 0.1}}" -o )";
        const CommandResult many = onRanks(shell, 2, sweep + "many");
        QVERIFY2(many.status == 0, many.error.c_str());
        QCOMPARE(many.json()["trials"].size(), 7);
        QCOMPARE(many.json()["trials"].dump(), shell.run(sweep + "one").json()["trials"].dump());
    }
};

}  // namespace espalier::test

ESPALIER_TEST(RanksTest)
#include "ranks_test.moc"
