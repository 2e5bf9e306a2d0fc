// Watching and steering a run in the real window.
#include <QComboBox>
#include <QHeaderView>
#include <QListWidget>
#include <QTableWidget>

#include "core/data/io/files.h"
#include "core/data/new_project.h"
#include "tests/support/runs.h"
#include "tests/support/shell.h"
#include "tests/ui/user.h"
#include "ui/plots/curve_plot.h"
#include "ui/training/layer_map.h"

namespace espalier::test {
namespace {

using ui::RunState;
using ui::Tab;

void open(User& user, const Project& project) {
    user.openProject(project);
    user.goTo(Tab::Train);
}

void chooseLayer(User& user, const std::string& layer) {
    auto& map = user.find<ui::LayerMap>();
    QTest::mouseClick(&map, Qt::LeftButton, {}, map.drawing().find(layer)->box.center().toPoint());
}

bool stepArrives(User& user, int64_t step) {
    const ui::RunStatus& status = user.window.run().status();
    return QTest::qWaitFor([&] { return status.step == step && status.state == RunState::Paused; },
                           User::kPatience);
}

/// The highest row of the plotting area in which the first series is drawn.
int topOfCurve(QWidget& area) {
    QTest::qWait(20);
    const QImage image = area.grab().toImage();
    for (int index = 0; index < image.width() * image.height(); ++index) {
        const QColor colour = image.pixelColor(index % image.width(), index / image.width());
        if (colour.blue() - colour.red() > 60) return index / image.width();
    }
    return image.height();
}

}  // namespace

class TrainingViewTest : public QObject {
    Q_OBJECT
private slots:
    void initTestCase() { ui::theme::apply(); }

    void theWindowGivesTheBitsOfTheCommandLineWhateverItShows() {
        User user;
        open(user, stripesProject(user.home, R"({"batch_size": 4, "epochs": 40, "schedule": "cosine"})"));
        user.press("F10");
        QVERIFY(stepArrives(user, 1));
        user.turnTo("Layers");
        QVERIFY(user.sees("Feature maps"));
        QCOMPARE(user.find<QListWidget>("Filters").count(), 6);
        chooseLayer(user, "act");
        QTRY_VERIFY_WITH_TIMEOUT(user.find<QLabel>("Figures of the layer").text().startsWith("Dead"),
                                 User::kPatience);
        user.turnTo("Predictions");
        QVERIFY(user.sees("Live predictions"));
        user.click("One step");
        QVERIFY(stepArrives(user, 2));
        user.press("F7");
        while (user.window.run().isActive()) {
            for (const char* page : {"Layers", "Predictions", "Runs", "Curves"}) user.turnTo(page);
        }
        QCOMPARE(runCommand(user.home, "train p.espalier -o alone").status, 0);
        VERIFY_SOUND(differenceBetween(user.window.run().folder(), user.home / "alone"));
    }

    void aNewRateAndMoreEpochsAreMarkedAndRepeat() {
        User user;
        open(user, plantsProject(user.home));
        user.click("One step");
        QVERIFY(stepArrives(user, 1));
        user.type("Rate of this run", "fast");
        QVERIFY(user.news().contains("number"));
        user.type("Rate of this run", "0.02");
        user.click("Resume");
        QVERIFY(user.runBecomes(RunState::Finished));
        user.click("More epochs");
        QVERIFY(user.runBecomes(RunState::Finished));
        QCOMPARE(user.window.run().epochs().size(), 40U);
        QStringList marks;
        for (const ui::Mark& mark : user.find<ui::CurvePlot>("Loss plot").chart().marks) marks << mark.words;
        QCOMPARE(marks, (QStringList{"best", "rate 0.02", "to 40 epochs"}));
        train(loadProject(user.window.run().folder() / "project.espalier"), user.home / "again");
        VERIFY_SOUND(differenceBetween(user.window.run().folder(), user.home / "again"));
    }

    void aRunThatCannotGoOnStaysAsItWas() {
        User user;
        open(user, plantsProject(user.home));
        user.click("Train");
        QVERIFY(user.runBecomes(RunState::Finished));
        user.home.write("plants.csv", plantsCsv(121));
        user.click("More epochs");
        QVERIFY(user.runBecomes(RunState::Finished) && user.news().contains("has changed"));
        user.home.write("plants.csv", plantsCsv());
        user.click("More epochs");
        QVERIFY(user.runBecomes(RunState::Finished));
        QCOMPARE(user.window.run().epochs().size(), 40U);
    }

    void aPlotIsReadZoomedAndSaved() {
        User user;
        open(user, plantsProject(user.home));
        user.click("Train");
        QVERIFY(user.runBecomes(RunState::Finished));
        QTest::keyClick(&user.find<QComboBox>("Plot by"), Qt::Key_Down);
        user.click("Log scale");
        auto& loss = user.find<ui::CurvePlot>("Loss plot");
        QWidget& area = user.find<QWidget>("Plotting area");
        QTest::qWait(20);
        QTest::mouseMove(&area, {area.width() - 18, 50});
        QTRY_VERIFY(
            user.find<QLabel>("Values under the pointer")
                .text()
                .contains("validation " +
                          QString::number(user.window.run().epochs().back().validation.loss, 'g', 4)));
        QTest::keyClick(&area, Qt::Key_Plus);
        QVERIFY(loss.stretch() && user.find<ui::CurvePlot>("Accuracy plot").stretch() == loss.stretch());
        QTest::mouseDClick(&area, Qt::LeftButton);
        QVERIFY(!loss.stretch());
        int entry = 0;
        for (const auto& [file, opening] :
             {std::pair{"a.png", "\x89PNG"}, {"a.pdf", "%PDF"}, {"a.csv", "Step,Training loss,"}}) {
            QTest::mouseClick(&user.find<QAbstractButton>("Save the plot"), Qt::LeftButton);
            auto& menu = dynamic_cast<QMenu&>(*QApplication::activePopupWidget());
            user.willChooseFile(user.home / file);
            QTest::mouseClick(&menu, Qt::LeftButton, {},
                              menu.actionGeometry(menu.actions()[entry++]).center());
            QVERIFY(bytesOf(user.home / file).starts_with(opening));
        }
        QVERIFY(bytesOf(user.home / "a.csv")
                    .ends_with(fmt::format(",{}\n", user.window.run().epochs().back().validation.loss)));
    }

    void oneSpikeInAMillionPointsShowsAtEveryZoom() {
        constexpr int kSpike = 612'345;
        const ui::Document document;
        ui::CurvePlot plot(document);
        ui::Chart chart{.figure = "Loss", .across = "Step", .series = {{"Training"}}};
        for (int step = 0; step < 1'000'000; ++step)
            chart.series[0].points.emplace_back(step, step == kSpike ? 10 : 1 + step % 7 / 10.0);
        plot.resize(600, 400);
        plot.show();
        plot.display(chart);
        const QList<QWidget*> parts = plot.findChildren<QWidget*>();
        QWidget& area = **std::ranges::find(parts, "Plotting area", &QWidget::accessibleName);
        for (int reach = 600'000; reach > 2; reach /= 3) {
            plot.zoomTo({{kSpike - reach, kSpike + reach / 2}});
            QCOMPARE_LT(topOfCurve(area), 40);
            // With the axis fitted to the spike, all else lies low.
            const QColor beside = area.grab().toImage().pixelColor(100, 100);
            QCOMPARE_LT(beside.blue() - beside.red(), 30);
        }
    }

    void aNanMarksItsLayerAndALowerRateIsOffered() {
        User user;
        Project project = plantsProject(user.home, "height");
        project.training = {
            {"sgd"}, {}, {"cosine", {{"warmup", 0.9}}}, {{"learning_rate", 3.0}, {"epochs", 100}}};
        open(user, project);
        user.click("Train");
        QVERIFY(user.runBecomes(RunState::Failed));
        const ui::RunStatus failed = user.window.run().status();
        QVERIFY2(user.news().contains("first in the layer"), failed.failure.c_str());
        user.click("Show the layer");
        QVERIFY(user.find<ui::LayerMap>().drawing().find(failed.divergedIn.value())->isFaulty());
        user.click(QString("Go back to epoch %1").arg(failed.bestEpoch));
        QVERIFY(user.runBecomes(RunState::Finished));
        const RunRecord fork = readRun(user.window.run().folder());
        QCOMPARE(fork.plan().learningRate, 0.3);
        QCOMPARE(fork.progress.origin,
                 fmt::format("run-1, step {}", failed.bestEpoch * failed.stepsPerEpoch));
    }

    void runsAreListedSortedComparedAndOpened() {
        User user;
        open(user, plantsProject(user.home));
        for (const char* rate : {"0.00001", "0.01"}) {
            user.type("Learning rate", rate);
            user.click("Train");
            QVERIFY(user.runBecomes(RunState::Finished));
        }
        user.turnTo("Runs");
        auto& list = user.find<QTableWidget>("Runs");
        QTRY_COMPARE(list.rowCount(), 2);
        QHeaderView& header = *list.horizontalHeader();
        const auto clickHeading = [&] {
            QTest::mouseClick(header.viewport(), Qt::LeftButton, {}, {header.sectionPosition(3) + 20, 10});
        };
        clickHeading();
        QCOMPARE(list.item(0, 0)->text(), "run-2");
        clickHeading();
        QCOMPARE(list.item(0, 0)->text(), "run-1");
        QTest::keySequence(&list, QKeySequence::SelectAll);
        QCOMPARE(user.find<ui::CurvePlot>().chart().series.size(), 2U);
        const auto& differences = user.find<QTableWidget>("Differences");
        QVERIFY(differences.rowCount() == 1 && differences.item(0, 0)->text() == "Learning rate");
        QTest::mouseClick(list.viewport(), Qt::LeftButton, {}, list.visualItemRect(list.item(0, 0)).center());
        user.click("Take its design");
        QCOMPARE(user.project().training.options().number("learning_rate"), 1e-5);
        user.click("Open");
        QCOMPARE(user.window.run().folder().filename(), "run-1");
    }

    void aRunOfTheCommandLineIsFollowedAndThenTakenOver() {
        User user;
        QCOMPARE(
            runCommand(user.home,
                       "new toy:moons -o p.espalier --set training.patience=0 --set training.epochs=1000000")
                .status,
            0);
        QProcess other;
        other.setStandardErrorFile(QProcess::nullDevice());
        startCommand(other, user.home, "train p.espalier -o run --threads 1");
        QTRY_VERIFY_WITH_TIMEOUT(isRunFolder(user.home / "run"), User::kPatience);
        user.willChooseFile(user.home / "run");
        user.click("Open Folder");
        QVERIFY(user.runBecomes(RunState::Followed));
        const size_t points = user.find<ui::CurvePlot>("Loss plot").chart().series.front().points.size();
        QTRY_VERIFY_WITH_TIMEOUT(
            user.find<ui::CurvePlot>("Loss plot").chart().series.front().points.size() > points,
            User::kPatience);
        user.turnTo("Predictions");
        QVERIFY(user.sees("Map of predictions"));
        other.kill();
        other.waitForFinished();
        QVERIFY(user.runBecomes(RunState::Stopped));
        const int64_t step = user.window.run().status().step;
        user.click("One step");
        QVERIFY(stepArrives(user, step + 1));
    }

    void anAutoencoderShowsItsReconstructions() {
        User user;
        Project project = projectOf({}, R"({"name": "copy", "type": "conv2d", "filters": 1, "kernel": 1},
            {"name": "loss", "type": "mean_squared_error", "from": ["copy", "x"]})",
                                    R"({"learning_rate": 0.1, "epochs": 60})");
        project.data = dataAt(writeStripes(user.home));
        open(user, project);
        user.click("Train");
        QVERIFY(user.runBecomes(RunState::Finished));
        user.turnTo("Predictions");
        QVERIFY(user.sees("Live predictions"));
        const QIcon pair = user.find<QListWidget>("Live predictions").item(0)->icon();
        const QImage image = pair.pixmap(pair.availableSizes().front()).toImage();
        for (int row = 5; row < image.height(); row += 10)
            QCOMPARE_LT(std::abs(qGray(image.pixel(5, row)) - qGray(image.pixel(image.width() - 75, row))),
                        5);
    }

    void theFinderSetsARateThatUndoes() {
        User user;
        Project project = plantsProject(user.home);
        project.training.settings["learning_rate"] = 1e-7;
        open(user, project);
        user.choose({"Run", "Find a Learning Rate"});
        QVERIFY(user.sees("Use this rate"));
        user.click("Use this rate");
        QCOMPARE_GT(user.project().training.options().number("learning_rate"), 1e-4);
        user.press("Ctrl+Z");
        QVERIFY(user.project().training == project.training);
    }

    void closingMidRunSavesItWhateverIsBeingWorkedOut() {
        for (const char* page : {"Curves", "Layers", "Predictions", "Runs"}) {
            User user;
            open(user, stripesProject(user.home, R"({"epochs": 1000000})"));
            user.click("Train");
            QTRY_VERIFY_WITH_TIMEOUT(user.window.run().status().step > 0, User::kPatience);
            const Path folder = user.window.run().folder();
            user.turnTo(page);
            user.willAnswer(QMessageBox::Yes);
            QVERIFY(user.window.close());
            const RunRecord saved = readRun(folder);
            QVERIFY(saved.progress.step > 0 && !saved.isLive);
        }
    }

    void closingMidLoadDropsTheData() {
        for (const int wait : {0, 10, 60}) {
            User user;
            user.window.open(user.home.write("many.csv", plantsCsv(300'000)));
            QVERIFY(user.window.document().isLoading());
            QTest::qWait(wait);
            QVERIFY(user.window.close());
            QTest::qWait(wait);
            QVERIFY(!user.window.document().isOpen() && !user.window.document().data().dataset);
        }
    }
};

}  // namespace espalier::test

ESPALIER_TEST(TrainingViewTest)
#include "training_view_test.moc"
