// The files in version-1 and version-2 were written by releases, which also gave the scores here.
#include <QRegularExpression>

#include "core/data/io/files.h"
#include "core/train/run_record.h"
#include "core/train/trainer.h"
#include "tests/support/shell.h"
#include "tests/support/support.h"

namespace espalier::test {
class ReleasedFormatsTest : public QObject {
    Q_OBJECT
private slots:
    void aRunOfVersionOneScoresAsItDid_data() {
        QTest::addColumn<double>("loss");
        QTest::newRow("orders") << 0.7086890538533529;
        QTest::newRow("bars") << 0.6775426864624023;
    }

    void aRunOfVersionOneScoresAsItDid() {
        QFETCH(double, loss);
        const Scratch scratch;
        const std::string name = QTest::currentDataTag();
        std::filesystem::copy(ESPALIER_SOURCE "/tests/train/version-1", scratch / "",
                              std::filesystem::copy_options::recursive);
        const Project project = loadProject(scratch / (name + ".espalier"));
        Checkpoint last = loadCheckpoint(scratch / (name + ".h5"));
        last.model.project.data.path = project.data.path;
        QCOMPARE_LT(std::abs(scoreOnTestSet(last, {DeviceType::Cpu}).loss - loss), 1e-6);
        QVERIFY(loadDataset(project.data).binding.split == last.split);

        last.model.project.training.settings["epochs"] = 5;
        Trainer resumed(RunFolder::create(scratch / "resumed"), last, {});
        while (!resumed.finished()) resumed.advance();
        QCOMPARE(loadCheckpoint(scratch / "resumed/last.h5").progress.history.size(), 5);
        QCOMPARE_GT(scoreOnTestSet(loadCheckpoint(scratch / "resumed/last.h5"), {DeviceType::Cpu}).samples,
                    0);
    }

    void aMovedSweepAndItsExportsAnswerAsTheyDid() {
        const Shell shell;
        std::filesystem::copy(ESPALIER_SOURCE "/tests/train/version-2/orders", shell / "",
                              std::filesystem::copy_options::recursive);
        for (const std::string name : {"orders.csv", "orders.espalier"})
            std::filesystem::copy(ESPALIER_SOURCE "/tests/train/version-1/" + name, shell / name);
        const QStringList expected =
            QString::fromStdString(bytesOf(shell / "predictions.csv")).split(QRegularExpression("[,\n]"));
        for (const QString model :
             {"orders-runs/sweep-1/trial-2", "model.onnx", "model.safetensors", "model.h5"}) {
            const QStringList found =
                QString::fromStdString(shell.run("predict " + model + " orders.csv").out)
                    .split(QRegularExpression("[,\n]"));
            QVERIFY(std::ranges::equal(found, expected, [](const QString& a, const QString& b) {
                return a == b || (a.toDouble() > 0 && std::abs(a.toDouble() - b.toDouble()) < 1e-6);
            }));
        }
        QCOMPARE(shell.run("sweep orders-runs/sweep-1/sweep.espalier -o orders-runs/sweep-1 --json")
                     .json()["best"],
                 2);
        QCOMPARE(shell.run("train orders-runs/sweep-1/best.espalier -o again").status, 0);
        for (const QString run : {"orders-runs/sweep-1/trial-2", "again"})
            QCOMPARE_LT(std::abs(shell.run("evaluate " + run + " --json").json()["loss"].get<double>() -
                                 0.6566053231557211),
                        1e-5);
    }

    void aRunsFolderOpensWholeAndGoesOn_data() {
        QTest::addColumn<QString>("version");
        QTest::addColumn<double>("validationLoss");
        QTest::newRow("version-1") << "version-1" << 0.6945625940958658;
        QTest::newRow("version-2") << "version-2" << 0.6999234358469645;
    }

    void aRunsFolderOpensWholeAndGoesOn() {
        const Scratch scratch;
        QFETCH(QString, version);
        const Path kept = ESPALIER_SOURCE "/tests/train";
        std::filesystem::copy(kept / version.toStdString() / "run", scratch / "run");
        const RunRecord stored = readRun(scratch / "run");
        QCOMPARE(stored.progress.history.size(), 3);
        QVERIFY(!stored.curve.empty());

        Checkpoint last = loadCheckpoint(scratch / "run/last.h5");
        last.model.project.data.path = kept / "version-1/orders.csv";
        QFETCH(double, validationLoss);
        const Score score =
            evaluate(last.model, datasetOf(last).samples, last.split.validation, {DeviceType::Cpu});
        QCOMPARE_LT(std::abs(score.loss - validationLoss), 1e-6);

        last.model.project.training.settings["epochs"] = 5;
        Trainer resumed(RunFolder::open(scratch / "run"), last, {});
        while (!resumed.finished()) resumed.advance();
        const RunRecord later = readRun(scratch / "run");
        QCOMPARE(later.progress.history.size(), 5);
        QCOMPARE(later.progress.history[2].validation.loss, stored.progress.history[2].validation.loss);
        QCOMPARE(later.curve.front().step, stored.curve.front().step);
    }
};

}  // namespace espalier::test

ESPALIER_TEST(ReleasedFormatsTest)
#include "released_formats_test.moc"
