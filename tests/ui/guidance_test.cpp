// Knowing where you are, and what to do next: the target, Improve, replay, the runs, and the window's
// wording.

#include <QListWidget>
#include <QTableView>

#include "core/base/random.h"
#include "core/data/new_project.h"
#include "tests/support/runs.h"
#include "tests/ui/builder.h"
#include "tests/ui/source_sentences.h"
#include "ui/common/widgets.h"
#include "ui/plots/picture_viewer.h"
#include "ui/shell/recent_files.h"
#include "ui/sweeps/improve_view.h"

namespace espalier::test {
namespace {

bool trainsToResults(User& user) {
    user.press("F5");
    if (!QTest::qWaitFor([&] { return !user.window.document().isLoading(); }) ||
        !user.runBecomes(ui::RunState::Finished))
        return false;
    user.goTo(ui::Tab::Results);
    return user.verdictArrives();
}

bool showsText(User& user, const QString& part) {
    return QTest::qWaitFor(
        [&] {
            return std::ranges::any_of(user.window.findChildren<QLabel*>(), [&](const QLabel* shown) {
                return shown->isVisible() && shown->text().contains(part);
            });
        },
        User::kPatience);
}

void pickFrom(QComboBox& box, const QString& opening) {
    QTest::mouseClick(&box, Qt::LeftButton);
    QTest::keyClick(box.view(), Qt::Key_Home);
    for (int index = 0;
         index < box.count() && !box.view()->currentIndex().data().toString().startsWith(opening); ++index)
        QTest::keyClick(box.view(), Qt::Key_Down);
    QTest::keyClick(box.view(), Qt::Key_Return);
}

}  // namespace

class GuidanceTest : public QObject {
    Q_OBJECT
private slots:
    void initTestCase() { ui::theme::apply(); }

    void anAnalystLearnsHowSureAndWhy() {
        User user;
        RandomSequence random(2);
        std::string table = "area,age,sold,price\n";
        for (int row = 0; row < 400; ++row) {
            const double area = 100 * random.uniform(), age = 50 * random.uniform();
            table +=
                fmt::format("{:.1f},{:.1f},{},{:.1f}\n", area, age,
                            age + 10 * random.normal() < 25 ? "yes" : "no", 3 * area + 5 * random.normal());
        }
        DataSpec data = dataAt(user.home.write("houses.csv", table));
        data.targets = {"sold", "price"};
        saveProject(suggestProject(data, loadDataset(data)), user.home / "houses.espalier");
        user.willChooseFile(user.home / "houses.espalier");
        user.press("Ctrl+O");
        user.waitForData();
        QVERIFY(trainsToResults(user));
        QVERIFY(std::ranges::none_of(user.window.findChildren<QLabel*>(), [](const QLabel* shown) {
            return shown->isVisible() && shown->text().contains("has changed");
        }));
        user.type("Cost of a false alarm", "1");
        user.type("Cost of a miss", "4");
        QVERIFY(user.sees("Cost a sample by Threshold") &&
                user.sees("Share that is true by Predicted probability"));

        pickFrom(user.find<QComboBox>("Target shown"), "Results for price");
        QVERIFY(showsText(user, "The 90% intervals"));
        auto& rows = user.find<QTableView>("Samples");
        const QString area = rows.model()->index(0, 4).data().toString();
        QTest::mouseClick(rows.viewport(), Qt::LeftButton, {},
                          rows.visualRect(rows.model()->index(0, 0)).center());
        QVERIFY(showsText(user, "price, 90% interval: ") && showsText(user, "These shares take it to"));
        QCOMPARE(user.find<QLineEdit>("area").text(), area);
        user.turnTo("Why");
        QVERIFY(showsText(user, "The band holds the middle 80%"));
        QCOMPARE(user.find<QListWidget>("Importance").currentItem()->text(), "area");
    }

    void itAsksWhatToPredictWithItsGuessFirst() {
        User user;
        user.openData(user.home.write("p.csv", replaced(plantsCsv(), "soil,species", "outcome,kind")));
        auto& question = user.find<QComboBox>("What to predict");
        QVERIFY(question.currentIndex() == 0 && question.currentText().startsWith("outcome"));
        QVERIFY(user.project().data.targets == Names{"outcome"});
        pickFrom(question, "kind");
        user.waitForData();
        user.click("Predict this");
        QVERIFY(user.project().data.targets == Names{"kind"} && !question.isVisible());
    }

    void unusableDataIsNeitherGreenNorRecent() {
        User user;
        user.openData(user.home.write("one.csv", "a,b\n1,x\n2,x\n"));
        QVERIFY(!user.find<QPushButton>("Train").property("primary").toBool() && ui::recentFiles().empty());
        user.window.open(user.home.write("p.csv", plantsCsv()));
        user.waitForData();
        QVERIFY(user.find<QPushButton>("Train").property("primary").toBool() &&
                ui::recentFiles().size() == 1);
    }

    void aWeakVerdictLeadsToImproveWhoseDesignIsOneUndoStep() {
        User user;
        Project weak = plantsProject(user.home);
        weak.training.settings["learning_rate"] = 1e-7;
        user.openProject(weak);
        QVERIFY(trainsToResults(user));
        user.click("Search for a better design");
        QVERIFY(user.find<ui::ImproveView>().isSearching());
        auto& designs = user.find<QTableWidget>("Designs");
        QTRY_VERIFY_WITH_TIMEOUT(
            designs.rowCount() > 1 && designs.item(0, 4)->text().startsWith("clearly better"),
            User::kPatience);
        if (user.find<ui::ImproveView>().isSearching()) user.click("Stop searching");
        QTRY_VERIFY_WITH_TIMEOUT(!user.find<ui::ImproveView>().isSearching(), User::kPatience);
        const Project before = user.project();
        user.click("Use this design");
        QCOMPARE_GT(user.project().training.options().number("learning_rate"), 1e-5);
        user.goTo(ui::Tab::Results);
        QVERIFY(user.find<QLabel>("Out of date").text().contains("changed since this run"));
        user.press("Ctrl+Z");
        QVERIFY(user.project() == before);
    }

    void aToySetOpensSlowlyOnItsMapAndAReopenedRunIsReplayed() {
        User user;
        user.click("Moons");
        QVERIFY(user.sees("Map of predictions"));
        QCOMPARE(user.find<QComboBox>("Speed").currentText(), "50 steps a second");
        pickFrom(user.find<QComboBox>("Speed"), "Full");
        QVERIFY(user.runBecomes(ui::RunState::Finished));
        user.goTo(ui::Tab::Train);
        user.willChooseFile(user.home / "moons.espalier");
        user.press("Ctrl+S");
        user.press("Ctrl+W");
        QVERIFY(user.sees("moons.espalier"));
        user.click("moons.espalier");
        user.waitForData();
        user.goTo(ui::Tab::Train);
        auto& slider = user.find<QSlider>("Replayed step");
        QTest::keyClick(&slider, Qt::Key_Home);
        QVERIFY(showsText(user, "after step 1."));
        QTest::keyClick(&slider, Qt::Key_End);
        QVERIFY(showsText(user, QString("after step %1.")
                                    .arg(ui::countText(user.window.run().status().bestEpoch *
                                                       user.window.run().status().stepsPerEpoch))));
    }

    void runsAreNamedSwitchedAndDeletedAndUnlikeScoresHaveAColumnEach() {
        User user;
        user.openData(user.home.write("plants.csv", plantsCsv()));
        QVERIFY(trainsToResults(user));
        const Path first = user.window.run().folder();
        user.goTo(ui::Tab::Data);
        pickFrom(user.find<QComboBox>("What to predict"), "height");
        user.waitForData();
        QVERIFY(trainsToResults(user));
        QCOMPARE(user.find<QLabel>("What it predicts").text(), "predicts \"height\"");
        user.goTo(ui::Tab::Train);
        user.turnTo("Runs");
        auto& list = user.find<QTableWidget>("Runs");
        QTRY_COMPARE(list.rowCount(), 2);
        QCOMPARE(list.horizontalHeaderItem(3)->text(), "Accuracy of \"species\"");
        QCOMPARE(list.horizontalHeaderItem(4)->text(), "RMSE of \"height\"");
        user.willPress("Keep", {},
                       [&] { QTest::keyClicks(&user.find<QLineEdit>("Name of the run"), "<b>heights"); });
        user.click("Name...");
        QTRY_COMPARE(list.findItems("<b>heights", Qt::MatchExactly).size(), 1);

        user.goTo(ui::Tab::Results);
        QCOMPARE(user.find<QComboBox>("Run shown").currentText(), "<b>heights");
        pickFrom(user.find<QComboBox>("Run shown"), "run-1");
        QCOMPARE(user.window.run().folder(), first);
        QVERIFY(user.find<QLabel>("Out of date").text().contains("data"));
        user.goTo(ui::Tab::Train);
        QTest::mouseClick(list.viewport(), Qt::LeftButton, {},
                          list.visualItemRect(list.findItems("run-1", Qt::MatchExactly).at(0)).center());
        QDir().mkpath(ui::pathText(user.home / ".local"));
        user.willAnswer(QMessageBox::Yes);
        user.click("Delete");
        QTRY_COMPARE(list.rowCount(), 1);
        QVERIFY(!std::filesystem::exists(first));
    }

    void otherDataIsScoredAndTheReportHasTheTestScoreOnceItIsTaken() {
        User user;
        user.openData(user.home.write("plants.csv", plantsCsv()));
        QVERIFY(trainsToResults(user));
        const auto report = [&](const std::string& name) {
            user.willPress(
                "Export...", [&] { user.willChooseFile(user.home / name); },
                [&] { QTest::keyClick(&user.find<QListWidget>("Format"), Qt::Key_End); });
            user.click("Export");
            return QTest::qWaitFor([&] { return user.news().startsWith("Exported"); }, User::kPatience)
                       ? bytesOf(user.home / name)
                       : "";
        };
        user.willChooseFile(user.home / "plants.csv");
        user.click("Score other data...");
        QVERIFY(showsText(user, "120 samples of plants.csv") &&
                showsText(user, "The network was trained on"));
        VERIFY_SOUND(lacks(report("a.html"), {"The test set has not been scored", "matter most", "Written on",
                                              "held out at random", "Batch size"}));
        user.click("Score the test set");
        QVERIFY(user.sees("Its test accuracy"));
        VERIFY_SOUND(lacks(report("b.html"), {"test samples</h3>"}));
    }

    void aNewCanvasTakesATemplateWhoseCodesAreShownAndEnlarged() {
        Builder user(Builder::Data::Pictures);
        user.press("Ctrl+Shift+N");
        user.waitForData();
        QVERIFY(user.project().network.empty() && user.canvas().isVisible());
        user.willPress("Use this template", {},
                       [&] { QTest::keyClicks(&user.find<QListWidget>("Templates"), "Var"); });
        user.choose({"Network", "Start from Template"});
        QVERIFY(trainsToResults(user) && user.sees("New samples"));
        auto& wall = user.find<QListWidget>("Between two samples");
        QTest::mouseClick(wall.viewport(), Qt::LeftButton, {}, wall.visualItemRect(wall.item(1)).center());
        auto& viewer = user.find<ui::PictureViewer>();
        QTest::keyClick(&viewer, Qt::Key_Right);
        QCOMPARE(viewer.windowTitle(), "Picture 3 of 8");
    }

    void leftToRightALayerFollowsTheMouseAndAWireIsDrawn() {
        Builder user;
        user.canvas().setFocus();
        user.press("R");
        const QPointF before = user.middleOf("relu1");
        QVERIFY(before.x() > user.middleOf("dense1").x() && before.y() == user.middleOf("dense1").y());
        user.drag(before, before + QPointF(0, 96));
        QCOMPARE(user.middleOf("relu1"), before + QPointF(0, 96));
        user.drag(user.node("dense1").outputPort(), user.middleOf("dense2"));
        QVERIFY(user.layer("dense2").from == Names{"dense1"});
    }

    void noMessageOfTheWindowHasAFlagOrAKey() {
        // The reader of project files speaks of the file that the user has edited, and exports hold code.
        const QRegularExpression excused("/core/(project/format|exchange/(source|usage|report))"),
            quoted("\"[^\"]*\"");
        const QRegularExpression foreign(
            R"(\s--[a-z]|\(--|espalier-cli|\b(data|training|sweep|network)\.[a-z])");
        int sentences = 0;
        for (const QString folder : {"/core", "/ui"}) {
            for (QDirIterator files(ESPALIER_SOURCE + folder, {"*.cpp", "*.h"}, QDir::Files,
                                    QDirIterator::Subdirectories);
                 files.hasNext();) {
                const QString file = files.next();
                for (const QString& words : file.contains(excused) ? QStringList() : sentencesIn(file)) {
                    QVERIFY2(!ui::sentence(words).remove(quoted).contains(foreign),
                             qPrintable(file + ": " + words));
                    ++sentences;
                }
            }
        }
        QCOMPARE_GT(sentences, 1000);
        QCOMPARE(ui::sentence("set data.window (--window) for \"data.window (--x)\"."),
                 "Set “Window” for \"data.window (--x)\".");
    }
};

}  // namespace espalier::test

ESPALIER_TEST(GuidanceTest)
#include "guidance_test.moc"
