// Designing to a board's budget, and exporting in int8.
#include <QCheckBox>
#include <QComboBox>
#include <QListWidget>

#include "tests/ui/user.h"

namespace espalier::test {

class BudgetTest : public QObject {
    Q_OBJECT
private slots:
    void theCanvasFollowsTheBudgetAndTheExportFitsIt() {
        User user;
        user.window.open(writeStripes(user.home));
        user.waitForData();
        user.goTo(ui::Tab::Network);
        user.choose({"View", "Budget"});
        const QString needed = user.find<QLabel>("Flash needed").text();
        QVERIFY(needed.contains("KB in int8"));
        QCOMPARE(std::ranges::count(user.window.editor().drawing().nodes, true, &ui::DrawnLayer::setsPeak),
                 1);
        QVERIFY(user.window.document().network()->problems.empty());
        user.spin("Flash", "20");
        VERIFY_SOUND(lacks(user.find<QLabel>("Problem").text().toStdString(), {"over the budget", "hidden"}));
        QTest::keyClick(&user.find<QComboBox>("Board"), Qt::Key_End);
        QVERIFY(user.window.document().network()->problems.empty());

        user.press("F5");
        QVERIFY(user.runBecomes(ui::RunState::Finished));
        user.goTo(ui::Tab::Results);
        QVERIFY(user.verdictArrives());
        user.willPress(
            "Export...", [&] { user.willChooseFile(user.home / "board"); },
            [&] { QTest::keyClick(&user.find<QListWidget>("Format"), Qt::Key_C); });
        user.press("Ctrl+E");
        QTRY_VERIFY_WITH_TIMEOUT(user.news().startsWith("Exported"), User::kPatience);
        VERIFY_SOUND(lacks(user.news().toStdString(), {"in int8", "passes its self-test"}));
        const int64_t flash = user.window.document().footprint().value().flash;
        VERIFY_SOUND(lacks(bytesOf(user.home / "board.h"), {fmt::format("BOARD_FLASH {}L", flash)}));
    }
};

}  // namespace espalier::test

ESPALIER_TEST(BudgetTest)
#include "budget_test.moc"
