// Editing a network with the mouse and the keyboard, judged by the document.
#include <QTableView>

#include "tests/support/support.h"
#include "tests/ui/builder.h"
#include "ui/inspector/schedule_plot.h"

namespace espalier::test {
class CanvasTest : public QObject {
    Q_OBJECT
private slots:
    void initTestCase() { ui::theme::apply(); }

    void addsWiresMovesAndDeletesWithUndo() {
        Builder user;
        const Project first = user.project();
        user.clickAt(user.middleOf("relu2"));
        user.type("Search layers", "add");
        QCOMPARE(user.layer("drop").from, Names{"add1"});
        QVERIFY(user.node("add1").fault().contains("needs 2 inputs"));
        QVERIFY(user.node("drop").isGreyed() && user.node("drop").fault().isEmpty());

        user.wire("relu1", "add1");
        QCOMPARE(user.layer("add1").from, (Names{"relu2", "relu1"}));
        QCOMPARE(user.node("add1").shape(), "64");

        user.drag(user.middleOf("drop"), user.middleOf("drop") + QPointF(101, 3));
        QCOMPARE(user.project().layout.at("drop").x, 96);
        user.press("Del");
        QCOMPARE(user.layer("out").from, Names{"add1"});
        const Project last = user.project();

        for (int edit = 0; edit < 4; ++edit) user.press("Ctrl+Z");
        QVERIFY(user.project() == first);
        for (int edit = 0; edit < 4; ++edit) user.press("Ctrl+Shift+Z");
        QVERIFY(user.project() == last);
    }

    void deletesAndLiftsWiresAndRefusesACycle() {
        Builder user;
        const Project first = user.project();
        user.wire("relu2", "dense1");
        QVERIFY(user.project() == first);
        VERIFY_SOUND(lacks(user.remark(), {"cycle"}));
        user.clickAt(user.wireUnder("x"));
        user.press("Del");
        QCOMPARE(user.layer("dense1").from, Names{});
        VERIFY_SOUND(lacks(user.firstProblem(), {"dense1", "needs 1 input"}));
        user.drag(ui::inputPort(user.node("dense1").box), user.middleOf("x"));
        QCOMPARE(user.layer("dense1").from, Names{"x"});
        user.drag(ui::inputPort(user.node("dense2").box), user.middleOf("drop"));
        QCOMPARE(user.layer("dense2").from, Names{});
        QCOMPARE(user.layer("drop").from, Names{"relu1"});
    }

    void droppingOnAWireInserts() {
        Builder user;
        user.dragFromPalette("batch_norm", user.wireUnder("dense1"));
        QCOMPARE(user.layer("relu1").from, Names{"batch_norm1"});
        user.dragFromPalette("tanh", user.middleOf("x") + QPointF(330, 0));
        QCOMPARE(user.layer("tanh1").from, Names{});
        user.drag(user.middleOf("tanh1"), user.wireUnder("x"));
        QCOMPARE(user.layer("tanh1").from, Names{"x"});
        QCOMPARE(user.layer("dense1").from, Names{"tanh1"});
        QCOMPARE(user.steps(), 3);
        QVERIFY(!user.node("tanh1").box.intersects(user.node("dense1").box));
    }

    void theInspectorRenamesAndRefusesBadValues() {
        Builder user;
        user.clickAt(user.middleOf("dense1"));
        user.type("Name", "<b>first");
        QCOMPARE(user.layer("relu1").from, Names{"<b>first"});
        QCOMPARE(user.window.editor().cursor(), "<b>first");
        const Project before = user.project();
        user.type("Units", "0");
        user.type("Name", "out");
        QVERIFY(user.project() == before);
        QCOMPARE(user.find<QLineEdit>("Units").text(), "64");
    }

    void aBandSelectsSeveralAndASliderSetsThemInOneStep() {
        Builder user;
        user.drag(user.node("dense1").box.topRight() + QPointF(40, 4), user.middleOf("dense2"));
        QCOMPARE(user.window.editor().selection(), (NameSet{"dense1", "relu1", "dense2"}));
        user.slide("Units", 13);
        QCOMPARE(user.setting("dense1", "units") + user.setting("dense2", "units"), "256256");
        QCOMPARE(user.steps(), 1);
        user.slide("Units", 7);
        QCOMPARE(user.steps(), 2);
        user.clickAt(user.middleOf("out"), Qt::ControlModifier);
        QCOMPARE(user.find<QLineEdit>("Units").placeholderText(), "mixed");
    }

    void copiesAsTextIntoAnotherWindow() {
        Builder one(Builder::Data::Pictures);
        one.clickAt(one.middleOf("relu1"));
        one.addByKeys("residual 32");
        one.press("Ctrl+C");
        VERIFY_SOUND(lacks(QApplication::clipboard()->text().toStdString(),
                           {"espalier-layers", R"("filters": "$filters")"}));
        Builder other(Builder::Data::Pictures);
        other.clickAt(other.middleOf("pool1"));
        other.press("Ctrl+V");
        other.press("Ctrl+V");
        QCOMPARE(other.layer("conv2").from, Names{"residual2"});
        QVERIFY(other.project().blocks == one.project().blocks);
        QCOMPARE(other.window.document().obstacle(), "");
        QApplication::clipboard()->setText("a shopping list");
        other.press("Ctrl+V");
        VERIFY_SOUND(lacks(other.remark(), {"cannot be pasted"}));
    }

    void duplicatesSharesBypassesAndFinds() {
        Builder user;
        user.press("Ctrl+F");
        user.enter("dense2");
        user.press("Ctrl+D");
        QCOMPARE(user.layer("dense3").from, Names{"relu1"});
        VERIFY_SOUND(lacks(user.firstProblem(), {"dense3", "reaches no loss"}));
        user.press("S");
        user.enter("dense2");
        QCOMPARE(user.layer("dense3").share, "dense2");
        user.type("Units", "20");
        QCOMPARE(user.node("dense2").shape(), "20");
        user.clickAt(user.middleOf("dense2"));
        user.press("B");
        QVERIFY(user.layer("dense2").bypass);
        QCOMPARE(user.node("relu2").shape(), "64");
    }

    void aProblemInABlockLeadsIntoItAndIsFixedThere() {
        Builder user(Builder::Data::Pictures);
        user.clickAt(user.middleOf("relu1"));
        user.addByKeys("residual 48");
        QVERIFY(user.node("residual1").isFaulty());
        user.press("F8");
        QCOMPARE(user.window.editor().path(), Names{"residual1"});
        QCOMPARE(user.window.editor().cursor(), "add");
        user.click("Add a 1×1 convolution to the skip");
        QCOMPARE(user.window.document().obstacle(), "");
        user.clickAt(user.middleOf("conv1"));
        QCOMPARE(user.find<QLineEdit>("Filters").text(), "48");
        user.type("Filters", "20");
        user.press("Alt+Up");
        QCOMPARE(user.node("residual1").shape(), "20 × 8 × 8");
    }

    void aBlockGetsSettingsAndIsKeptForOtherProjects() {
        Builder user;
        user.drag(user.node("dense2").box.topRight() + QPointF(40, 4), user.middleOf("drop"));
        user.press("Ctrl+G");
        user.enter("unit");
        user.click("Open the Block");
        user.clickAt(user.middleOf("drop"));
        user.click("Link rate");
        user.click("Leave the Block");
        user.type("Rate", "0.4");
        QCOMPARE(toText(user.window.document().network()->expanded.at(6).settings.at("rate")), "0.4");
        user.click("Keep for Other Projects");
        const Blocks blocks = user.project().blocks;

        user.willAnswer(QMessageBox::Discard);
        user.window.open(user.home / "plants.csv");
        user.waitForData();
        user.press("Ctrl+2");
        user.clickAt(user.middleOf("relu1"));
        user.addByKeys("unit rate=0.3");
        QVERIFY(user.project().blocks == blocks);
    }

    void zoomsToThePointer() {
        Builder user;
        const QPoint pointer = user.onCanvas(user.middleOf("relu1"));
        const QPointF under = user.canvas().toDiagram(pointer);
        const double before = user.canvas().scale();
        QWheelEvent turn(pointer, {}, {}, {0, 360}, {}, Qt::ControlModifier, Qt::NoScrollPhase, false);
        QApplication::sendEvent(&user.canvas(), &turn);
        QCOMPARE_GT(user.canvas().scale(), 1.5 * before);
        QCOMPARE_LT(QLineF(user.canvas().toDiagram(pointer), under).length(), 1e-6);
    }

    void theSummaryFollowsEdits() {
        Builder user;
        user.press("Ctrl+T");
        user.clickAt(user.middleOf("dense2"));
        user.type("Units", "10");
        const QAbstractItemModel& table = *user.find<QTableView>("Summary").model();
        QTRY_COMPARE(table.index(3, 3).data().toString(), "650");
        QCOMPARE(table.index(3, 4).data().toString(), "640");
        // 650 parameters with two moments each, and 32 outputs of 10, in floats.
        QCOMPARE(table.index(3, 5).data().toString(), "9.1 kB");
        VERIFY_SOUND(
            lacks(user.find<QLabel>("Totals").text().toStdString(), {"parameters", "batches of 32"}));
    }

    void trainingSettingsUndoAndThePlotFollows() {
        Builder user;
        user.clickAt(user.middleOf("dense1"));
        user.find<QComboBox>("Optimiser").setFocus();
        QTest::keyClicks(QApplication::focusWidget(), "sg");
        QCOMPARE(user.layer("dense1").optimizer->type, "sgd");
        user.press("Ctrl+3");
        const Project before = user.project();
        user.slide("Learning rate", 12);
        const QList<QPointF>& rates = user.find<ui::SchedulePlot>().rates();
        QCOMPARE(std::ranges::max(rates, {}, &QPointF::y).y(), 0.1);
        QCOMPARE_LT(rates.back().y(), 0.01);
        user.press("Ctrl+Z");
        QVERIFY(user.project() == before);
    }
};

}  // namespace espalier::test

ESPALIER_TEST(CanvasTest)
#include "canvas_test.moc"
