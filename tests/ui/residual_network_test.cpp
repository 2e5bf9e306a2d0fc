// From an empty canvas to a trained residual network, by the mouse alone and by the keyboard alone.
#include "tests/support/support.h"
#include "tests/ui/builder.h"

namespace espalier::test {
namespace {

/// Empty if the run is of a residual network that has learnt the stripes.
std::string faultOfRun(Builder& user) {
    if (!user.runBecomes(ui::RunState::Finished)) return "it did not finish: " + user.news().toStdString();
    const Checkpoint best = loadCheckpoint(user.window.run().folder() / "best.h5");
    const std::vector<Layer> layers =
        lowerNetwork(best.model.project, best.model.schema, Mode::Inference).expanded;
    if (std::ranges::count_if(
            layers, [](const Layer& layer) { return layer.type == "add" && layer.from.size() == 2; }) != 2)
        return "it lacks its two skips";
    return scoreOnTestSet(best, {}).metric > 0.9 ? "" : "it has not learnt";
}

void pickFromMenu(Builder& user, const QString& field, const QString& word) {
    auto& line = user.find<QLineEdit>(field);
    QTest::mouseClick(line.findChild<QAbstractButton*>(), Qt::LeftButton);
    auto& menu = dynamic_cast<QMenu&>(*QApplication::activePopupWidget());
    const QList<QAction*> words = menu.actions();
    QTest::mouseClick(&menu, Qt::LeftButton, {},
                      menu.actionGeometry(*std::ranges::find(words, word, &QAction::text)).center());
}

}  // namespace

class ResidualNetworkTest : public QObject {
    Q_OBJECT
private slots:
    void initTestCase() { ui::theme::apply(); }

    void byMouse() {
        Builder user(Builder::Data::Pictures);
        user.choose({"Edit", "Select All"});
        user.choose({"Edit", "Delete"});
        QVERIFY(user.project().network.empty());
        user.dragFromPalette("input", {130, 30});
        user.dragFromPalette("conv2d", user.middleOf("x") + QPointF(0, 64));
        user.wire("x", "conv2d_1");
        for (const char* type :
             {"relu", "conv2d", "batch_norm", "add", "relu", "flatten", "softmax_cross_entropy"})
            user.dragFromPalette(type, user.middleOf(user.window.editor().cursor()));
        user.wire("relu1", "add1");
        user.click("Pad the convolutions to keep their size");
        user.click("Match the output to the target");
        user.clickAt(user.middleOf("conv2d_1"));
        pickFromMenu(user, "Padding", "same");
        QCOMPARE(user.node("relu2").shape(), "32 × 8 × 8");

        user.drag(user.node("conv2d_2").box.topRight() + QPointF(40, 4), user.middleOf("relu2"));
        user.click("Group into a Block");
        user.click("OK");
        user.slide("Repeat", 1);
        QCOMPARE(user.project().network.size(), 7U);
        user.goTo(ui::Tab::Train);
        user.slide("Epochs", 3);
        user.click("Train");
        VERIFY_SOUND(faultOfRun(user));
    }

    void byKeyboard() {
        Builder user(Builder::Data::Pictures);
        user.press("Ctrl+A");
        user.press("Del");
        QVERIFY(user.project().network.empty());
        for (const char* typed : {"in", "conv 8", "re", "conv 8 pad=same", "batch n", "add"})
            user.addByKeys(typed);
        user.press("W");
        user.enter("relu1");
        QCOMPARE(user.layer("add1").from, (Names{"batch_norm1", "relu1"}));
        user.addByKeys("relu");
        for (int layer = 0; layer < 3; ++layer) user.press("Shift+Up");
        user.press("Ctrl+G");
        user.enter("unit");
        user.press("Return");
        user.press("Tab");
        user.enter("2");
        user.press("Esc");
        user.press("Alt+Return");
        QCOMPARE(user.project().network.size(), 7U);
        user.press("Ctrl+3");
        for (int field = 0; field < 30 && QApplication::focusWidget()->accessibleName() != "Epochs"; ++field)
            user.press("Tab");
        user.enter("5");
        user.press("F5");
        VERIFY_SOUND(faultOfRun(user));
        QCOMPARE(user.window.run().epochs().size(), 5U);
    }
};

}  // namespace espalier::test

ESPALIER_TEST(ResidualNetworkTest)
#include "residual_network_test.moc"
