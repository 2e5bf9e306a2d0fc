// Judging a trained network and trying it out, in the real window.
#include <QListWidget>
#include <QTableView>

#include "core/base/random.h"
#include "tests/support/data_support.h"
#include "tests/support/runs.h"
#include "tests/support/shell.h"
#include "tests/ui/user.h"

namespace espalier::test {
namespace {

using ui::RunState;
using ui::Tab;

bool trainsToAVerdict(User& user) {
    user.click("Train");
    if (!user.runBecomes(RunState::Finished)) return false;
    user.goTo(Tab::Results);
    return user.verdictArrives();
}

bool predicts(User& user, const QString& opening) {
    return QTest::qWaitFor([&] { return user.find<QLabel>("Prediction").text().startsWith(opening); },
                           User::kPatience);
}

}  // namespace

class ResultsViewTest : public QObject {
    Q_OBJECT
private slots:
    void initTestCase() { ui::theme::apply(); }

    void theVerdictIsOnValidationAndACellOpensItsSamples() {
        User user;
        user.click("Spirals");
        QTest::keyClick(&user.find<QComboBox>("Speed"), Qt::Key_Home);
        QVERIFY(user.runBecomes(RunState::Finished));
        user.goTo(Tab::Results);
        QVERIFY(user.verdictArrives());
        QCOMPARE(user.find<QLabel>("Verdict").text(), "Better than a linear model");
        QVERIFY_THROWS_EXCEPTION(std::runtime_error, user.find<ui::Figure>("Its test accuracy"));
        const ui::LiveRun& run = user.window.run();
        const Score best = run.epochs()[run.status().bestEpoch - 1].validation;
        VERIFY_SOUND(lacks(user.find<QWidget>("Scores").accessibleDescription().toStdString(),
                           {"Network: " + run.schema().metric().text(best.metric)}));

        auto& matrix = user.find<QTableView>("Confusion matrix");
        const QModelIndex cell = matrix.model()->index(1, 3);
        QTest::mouseClick(matrix.viewport(), Qt::LeftButton, {}, matrix.visualRect(cell).center());
        const QAbstractItemModel& samples = *user.find<QTableView>("Samples").model();
        QCOMPARE(samples.rowCount(), cell.data().toInt());
        QCOMPARE(samples.index(0, 2).data().toString(), ui::text(run.schema().target.classes[1]));
    }

    void columnsAreRankedAndARowOrAFileIsTried() {
        User user;
        user.openData(user.home.write("plants.csv", plantsCsv()));
        QVERIFY(trainsToAVerdict(user));
        user.turnTo("Why");
        QVERIFY(user.sees("Importance"));
        QCOMPARE(user.find<QListWidget>("Importance").item(2)->text(), "soil");

        user.turnTo("Try it");
        QVERIFY(predicts(user, "iris"));
        user.type("width", "3");
        user.type("height", "400");
        QVERIFY(predicts(user, "sedge"));
        QTRY_VERIFY(user.sees("Notes on the prediction") &&
                    user.find<QLabel>("Notes on the prediction").text().contains(R"("height" is 400)"));

        user.willChooseFile(user.home / "plants.csv");
        user.click("Predict a file...");
        QVERIFY(predicts(user, "120 samples"));
        const QAbstractItemModel& table = *user.find<QTableView>("Predictions").model();
        QVERIFY(table.index(0, 0).data().toString().startsWith(table.index(0, 4).data().toString()));
        user.willChooseFile(user.home / "answers.csv");
        user.click("Save as CSV...");
        QVERIFY(predicts(user, "Wrote 120 rows"));
        const QStringList
            saved = ui::text(bytesOf(user.home / "answers.csv")).split('\n'),
            printed =
                ui::text(runCommand(user.home, "predict Documents/Espalier/plants-runs/run-1 plants.csv").out)
                    .split('\n');
        QCOMPARE(saved.size(), printed.size());
        for (qsizetype row = 0; row < saved.size(); ++row) QVERIFY(saved[row].startsWith(printed[row]));
        QVERIFY(saved.front().endsWith("soil,species"));
    }

    void scoringIsCancelledAndStartedAgain() {
        User user;
        user.click("Spirals");
        QTest::keyClick(&user.find<QComboBox>("Speed"), Qt::Key_Home);
        QVERIFY(user.runBecomes(RunState::Finished));
        // The click comes with the first report of progress, so the job cannot have ended before it.
        bool hasClicked = false;
        struct Clicker : QObject {
            std::function<void(QObject*)> onShown;
            bool eventFilter(QObject* watched, QEvent* event) override {
                if (event->type() == QEvent::Show) onShown(watched);
                return false;
            }
        } clicker;
        clicker.onShown = [&](QObject* shown) {
            auto* button = qobject_cast<QAbstractButton*>(shown);
            if (button != nullptr && button->text() == "Cancel" && !std::exchange(hasClicked, true))
                QTest::mouseClick(button, Qt::LeftButton);
        };
        QApplication::instance()->installEventFilter(&clicker);
        user.goTo(Tab::Results);
        QVERIFY(user.sees("Start again"));
        QCOMPARE(user.find<QLabel>("Verdict").text(), "No verdict");
        user.click("Start again");
        QVERIFY(user.verdictArrives());
        QCOMPARE(user.find<QLabel>("Verdict").text(), "Better than a linear model");
    }

    void cancellingAFilesPredictionsLeavesNoFile() {
        User user;
        user.openData(user.home.write("plants.csv", plantsCsv()));
        QVERIFY(trainsToAVerdict(user));
        user.turnTo("Try it");
        user.willChooseFile(user.home.write("many.csv", plantsCsv(600'000)));
        user.click("Predict a file...");
        QVERIFY(predicts(user, "The first"));
        user.willChooseFile(user.home / "answers.csv");
        user.click("Save as CSV...");
        user.click("Cancel");
        QVERIFY(predicts(user, "Cancelled"));
        user.willChooseFile(user.home / "plants.csv");
        user.click("Predict a file...");
        QVERIFY(predicts(user, "120 samples"));
        user.willChooseFile(user.home / "few.csv");
        user.click("Save as CSV...");
        QVERIFY(predicts(user, "Wrote 120 rows"));
        QVERIFY(!std::filesystem::exists(user.home / "answers.csv"));
    }

    void picturesHaveActivationMapsAndOneIsTried() {
        User user;
        user.window.open(writePictures(user.home, "pictures", 30));
        user.waitForData();
        QVERIFY(trainsToAVerdict(user));
        user.turnTo("Why");
        QVERIFY(user.sees("Activation maps"));
        QCOMPARE(user.find<QListWidget>("Activation maps").count(),
                 user.window.run().epochs().back().validation.samples);
        user.turnTo("Try it");
        for (const std::string label : {"dark", "light"}) {
            user.willChooseFile(writePictures(user.home, "new", 1, 2) / label / "0.png");
            user.click("Choose a picture...");
            QVERIFY(predicts(user, ui::text(label)));
        }
    }

    void aBalancedThresholdIsStoredAndChangesTheFigures() {
        User user;
        RandomSequence random(1);
        std::string text = "level,sick\n";
        for (int row = 0; row < 2000; ++row)
            text += fmt::format("{:.4f},{}\n", random.normal() + (row % 10 == 0 ? 1.5 : 0),
                                row % 10 == 0 ? "yes" : "no");
        user.openData(user.home.write("rare.csv", text));
        QVERIFY(trainsToAVerdict(user));
        const QAbstractItemModel& matrix = *user.find<QTableView>("Confusion matrix").model();
        const int foundBefore = matrix.index(1, 3).data().toInt();
        user.click("Balance");
        QTRY_VERIFY_WITH_TIMEOUT(
            user.sees("Threshold") && !user.find<QLineEdit>("Threshold").text().isEmpty(), User::kPatience);
        const Path best = user.window.run().folder() / "best.h5";
        QCOMPARE(loadCheckpoint(best).model.threshold.value(),
                 user.find<QLineEdit>("Threshold").text().toDouble());
        QCOMPARE_GT(matrix.index(1, 3).data().toInt(), foundBefore);
        user.type("Threshold", "\b");
        QTRY_COMPARE_WITH_TIMEOUT(matrix.index(1, 3).data().toInt(), foundBefore, User::kPatience);
        QVERIFY(!loadCheckpoint(best).model.threshold);
        // Or a space would now spend the test set.
        QCOMPARE(QApplication::focusWidget(), &user.find<QLineEdit>("Threshold"));
    }
};

}  // namespace espalier::test

ESPALIER_TEST(ResultsViewTest)
#include "results_view_test.moc"
