// The real window, from opening data to an export.
#include <QComboBox>
#include <QListWidget>
#include <QProgressBar>

#include "core/data/io/files.h"
#include "core/exchange/export.h"
#include "tests/support/support.h"
#include "tests/ui/user.h"
#include "ui/plots/curve_plot.h"

namespace espalier::test {
namespace {

using ui::RunState;
using ui::Tab;

size_t trainingPoints(const ui::CurvePlot& plot) { return plot.chart().series.front().points.size(); }
size_t validationPoints(const ui::CurvePlot& plot) { return plot.chart().series.back().points.size(); }

}  // namespace

class WindowTest : public QObject {
    Q_OBJECT
private slots:
    void initTestCase() { ui::theme::apply(); }

    void opensDataEditsTrainsStopsAndExports() {
        User user;
        user.openData(user.home.write("plants.csv", plantsCsv()));
        QCOMPARE(user.project().data.targets.front(), "species");
        QCOMPARE(user.find<ui::Figure>("Samples").value(), "120");

        user.goTo(Tab::Network);
        user.clickAt(user.middleOf("dense1"));
        user.type("Units", "24");
        QCOMPARE(toText(user.project().find("dense1")->settings.at("units")), "24");
        QCOMPARE(user.node("relu1").shape(), "24");

        user.goTo(Tab::Train);
        user.type("Epochs", "100000");
        user.type("Patience", "0");
        user.type("Batch size", "1");
        user.click("Train");
        const auto& loss = user.find<ui::CurvePlot>("Loss plot");
        const auto& accuracy = user.find<ui::CurvePlot>("Accuracy plot");
        QTRY_VERIFY_WITH_TIMEOUT(trainingPoints(loss) > 0 && validationPoints(accuracy) > 0, User::kPatience);
        QVERIFY(user.find<ui::Figure>("Samples a second").value() != "–");
        QVERIFY(user.find<ui::Figure>("Time left").value() != "–");

        user.click("Pause");
        QVERIFY(user.runBecomes(RunState::Paused));
        const int64_t pausedAt = user.window.run().status().step;
        const size_t points = trainingPoints(loss);
        QTest::qWait(100);
        QCOMPARE(user.window.run().status().step, pausedAt);
        user.click("Resume");
        QTRY_VERIFY_WITH_TIMEOUT(trainingPoints(loss) > points, User::kPatience);
        user.click("Stop");
        QVERIFY(user.runBecomes(RunState::Stopped));

        const Path folder = user.window.run().folder();
        QCOMPARE(folder, user.home / "Documents/Espalier/plants-runs/run-1");
        QCOMPARE(loadCheckpoint(folder / "last.h5").progress.step, user.window.run().status().step);
        user.willPress("Export...", [&] { user.willChooseFile(user.home / "plants.onnx"); });
        user.press("Ctrl+E");
        QTRY_VERIFY_WITH_TIMEOUT(user.news().startsWith("Exported"), User::kPatience);
        const Model best = loadCheckpoint(folder / "best.h5").model;
        QCOMPARE(best.weights.at("dense1.bias").shape, Shape{24});
        QVERIFY(bytesOf(user.home / "plants.onnx") == onnxBytes({best}));
    }

    void anExampleTrainsAtAClickAndItsRunOpensAgain() {
        User user;
        user.click("Penguins");
        QVERIFY(user.runBecomes(RunState::Finished));
        QCOMPARE(user.find<QProgressBar>().value(), user.find<QProgressBar>().maximum());
        const Path folder = user.window.run().folder();
        const size_t epochs = user.window.run().epochs().size();
        QCOMPARE_GT(epochs, 40U);
        user.press("Ctrl+W");
        user.willChooseFile(folder);
        user.click("Open Folder");
        QCOMPARE(validationPoints(user.find<ui::CurvePlot>("Loss plot")), epochs);
        user.goTo(Tab::Results);
        user.click("Score the test set");
        QVERIFY(user.verdictArrives());
        QCOMPARE_GT(user.find<ui::Figure>("Its test accuracy").value().chopped(1).toDouble(), 90.0);
    }

    void aStoppedRunResumesToTheBitsOfAnUnbrokenOne() {
        User user;
        user.openData(user.home.write("plants.csv", plantsCsv()));
        user.goTo(Tab::Train);
        user.type("Epochs", "300");
        user.type("Patience", "0");
        user.type("Batch size", "1");
        user.press("F5");
        user.press("Shift+F5");
        QVERIFY(user.runBecomes(RunState::Stopped));
        user.click("Resume");
        QVERIFY(user.runBecomes(RunState::Finished));
        QCOMPARE(user.window.run().epochs().size(), 300);
        Trainer unbroken(user.project(), user.window.document().data().dataset, user.home / "unbroken", {});
        while (!unbroken.finished()) unbroken.advance();
        QVERIFY(loadCheckpoint(user.window.run().folder() / "last.h5").model.weights ==
                loadCheckpoint(user.home / "unbroken/last.h5").model.weights);
    }

    void anotherTargetBringsItsLossAndUndoesInOneStep() {
        User user;
        user.openData(user.home.write("plants.csv", plantsCsv()));
        const Project before = user.project();
        QTest::keyClick(&user.find<QComboBox>("Target"), Qt::Key_Home);
        user.waitForData();
        QCOMPARE(user.project().data.targets.front(), "height");
        QCOMPARE(user.project().network.back().type, "mean_squared_error");
        user.press("Ctrl+Z");
        user.waitForData();
        QVERIFY(user.project() == before);
        QCOMPARE(user.window.document().obstacle(), "");
    }

    void savesAndAsksBeforeLosingEdits() {
        User user;
        user.openData(user.home.write("plants.csv", plantsCsv()));
        user.goTo(Tab::Train);
        user.type("Epochs", "7");
        user.willAnswer(QMessageBox::Cancel);
        user.press("Ctrl+W");
        QVERIFY(user.window.document().isOpen() && user.window.isWindowModified());
        user.willChooseFile(user.home / "mine");
        user.press("Ctrl+S");
        QVERIFY(!user.window.isWindowModified());
        const Project saved = user.project();
        user.press("Ctrl+W");
        user.willChooseFile(user.home / "mine.espalier");
        user.click("Open Project");
        user.waitForData();
        QVERIFY(user.project() == saved);
    }

    void badFilesGetAMessageInTheWindow() {
        User user;
        user.willChooseFile(user.home.write("cut.espalier", "{\"format\": "));
        user.click("Open Project");
        VERIFY_SOUND(
            lacks(user.find<ui::Banner>().message().toStdString(), {"cut.espalier", "not valid JSON"}));
        user.openData(user.home.write("ragged.csv", plantsCsv() + "1,2"));
        VERIFY_SOUND(
            lacks(user.find<QListWidget>("Notes on the data").item(0)->text().toStdString(), {"line 122"}));
        user.click("Train");
        VERIFY_SOUND(lacks(user.find<ui::Banner>().message().toStdString(), {"cannot start"}));
        QVERIFY(!user.window.run().isActive());
    }
};

}  // namespace espalier::test

ESPALIER_TEST(WindowTest)
#include "window_test.moc"
