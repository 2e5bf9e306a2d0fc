// Exporting, importing and fine-tuning in the real window.
#include <QComboBox>
#include <QPlainTextEdit>
#include <QTableWidget>

#include "core/exchange/export.h"
#include "core/exchange/tensor_files.h"
#include "tests/support/data_support.h"
#include "tests/support/runs.h"
#include "tests/ui/user.h"

namespace espalier::test {
namespace {

using ui::RunState;

bool hears(User& user, const QString& opening) {
    return QTest::qWaitFor([&] { return user.news().startsWith(opening); }, User::kPatience);
}

}  // namespace

class ExchangeViewTest : public QObject {
    Q_OBJECT
private slots:
    void initTestCase() { ui::theme::apply(); }

    void theDialogListsTheNamesFirstAndItsChoicesReachTheFiles() {
        User user;
        user.openProject(plantsProject(user.home));
        user.click("Train");
        QVERIFY(user.runBecomes(RunState::Finished));
        QString names, usage;
        user.willPress(
            "Export...", [&] { user.willChooseFile(user.home / "mine"); },
            [&] {
                QTest::keyClicks(&user.find<QListWidget>("Format"), "Py");
                QTest::keyClicks(&user.find<QComboBox>("Weights as"), "bf");
                QTest::keyClicks(&user.find<QPlainTextEdit>("Your metadata"), "licence = MIT");
                names = user.find<QPlainTextEdit>("Names from the data").toPlainText();
                usage = user.find<QPlainTextEdit>("How to load it").toPlainText();
            });
        user.press("Ctrl+E");
        QVERIFY(hears(user, "Exported"));
        QVERIFY(names.contains("loam") && names.contains("sedge") && usage.contains("source.load()"));
        VERIFY_SOUND(lacks(bytesOf(user.home / "mine.py"), {"nn.Linear(", R"("licence": "MIT")"}));
        VERIFY_SOUND(lacks(bytesOf(user.home / "mine.safetensors"), {"BF16"}));
    }

    void aModelIsImportedAndFineTuned() {
        User user;
        train(stripesProject(user.home), user.home / "old");
        const Model old = loadCheckpoint(user.home / "old/best.h5").model;
        exportModel({old}, user.home / "old.onnx");
        user.willChooseFile(user.home / "old.onnx");
        user.click("Import a Model");
        QVERIFY(hears(user, "Imported"));
        user.waitForData();
        QVERIFY(user.project().network == old.project.network);
        user.willPress("Choose the pictures...",
                       [&] { user.willChooseFile(writePictures(user.home, "mine", 20)); });
        user.click("Fine-tune on my pictures...");
        QVERIFY(hears(user, "The network has a new head"));
        user.waitForData();
        user.click("Train");
        QVERIFY(user.runBecomes(RunState::Finished));
        const Checkpoint tuned = loadCheckpoint(user.window.run().folder() / "best.h5");
        for (const char* name : {"c/1.weight", "norm.running_mean"})
            QVERIFY(tuned.model.weights.at(name) == old.weights.at(name));
        QCOMPARE(tuned.progress.bestScore().metric, 1);
    }

    void weightsLoadByNameAndShapeWithATable() {
        User user;
        user.openProject(plantsProject(user.home));
        const Array bias{{3}, {7, 8, 9}};
        user.home.write(
            "w.safetensors",
            safetensorsBytes(
                {{{"out.bias", bias}, {"out.weight", {{3, 64}, std::vector<float>(192)}}, {"spare", bias}}},
                Precision::F32));
        QStringList outcomes;
        user.willChooseFile(user.home / "w.safetensors", [&] {
            user.willPress("Train", {}, [&] {
                const auto& table = user.find<QTableWidget>("Matches");
                for (int row = 0; row < table.rowCount(); ++row)
                    outcomes << table.item(row, 0)->text() + ' ' + table.item(row, 3)->text();
            });
        });
        user.choose({"Run", "Train from Weights"});
        QVERIFY(user.runBecomes(RunState::Finished));
        QVERIFY(outcomes.contains("out.bias taken") && outcomes.contains("dense1.bias starts afresh") &&
                outcomes.contains("spare not used"));
        QCOMPARE_GT(
            loadCheckpoint(user.window.run().folder() / "last.h5").model.weights.at("out.bias").values[0], 6);

        const Path first = user.window.run().folder();
        std::filesystem::remove(user.home / "w.safetensors");
        user.click("Train");
        QTRY_VERIFY_WITH_TIMEOUT(user.window.run().folder() != first, User::kPatience);
        QVERIFY(user.runBecomes(RunState::Finished));
        QVERIFY(loadCheckpoint(user.window.run().folder() / "last.h5").model.weights ==
                loadCheckpoint(first / "last.h5").model.weights);
        user.click("Start from random weights");
        QVERIFY(user.project().training.startFrom.empty());
    }
};

}  // namespace espalier::test

ESPALIER_TEST(ExchangeViewTest)
#include "exchange_view_test.moc"
