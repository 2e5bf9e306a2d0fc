// Editing a network with the mouse and the keyboard, judged by the document.
#include <QListWidget>

#include "tests/support/support.h"
#include "tests/ui/user.h"

namespace espalier::test {
namespace {

using Names = std::vector<std::string>;

struct Builder : User {
    Builder() {
        openData(home.write("plants.csv", plantsCsv()));
        goTo(ui::Place::Network);
    }

    void wire(const std::string& source, const std::string& reader) {
        drag(canvas().node(source)->outputPort(), middleOf(reader));
    }
    std::string firstProblem() {
        return find<QListWidget>("Problems in the network").item(0)->text().toStdString();
    }
};

}  // namespace

class CanvasTest : public QObject {
    Q_OBJECT
private slots:
    void initTestCase() { ui::theme::apply(); }

    void addsWiresMovesAndDeletesWithUndo() {
        Builder user;
        const Project first = user.project();
        user.clickAt(user.middleOf("relu2"));
        user.type("Search layers", "add");
        QCOMPARE(user.project().find("drop")->from, Names{"add1"});
        QVERIFY(user.canvas().node("add1")->fault().contains("needs 2 inputs"));

        user.wire("relu1", "add1");
        QCOMPARE(user.project().find("add1")->from, (Names{"relu2", "relu1"}));
        QCOMPARE(user.canvas().node("add1")->shapeText(), "64");

        user.drag(user.middleOf("drop"), user.middleOf("drop") + QPointF(100, 0));
        QVERIFY(std::abs(user.project().layout.at("drop").x - 100) <= 2);
        QTest::keyClick(&user.canvas(), Qt::Key_Delete);
        QCOMPARE(user.project().find("out")->from, Names{"add1"});
        const Project last = user.project();

        for (int edit = 0; edit < 4; ++edit) user.press("Ctrl+Z");
        QVERIFY(user.project() == first);
        QVERIFY(user.canvas().node("add1") == nullptr);
        for (int edit = 0; edit < 4; ++edit) user.press("Ctrl+Shift+Z");
        QVERIFY(user.project() == last);
    }

    void deletesAWireAndRefusesACycle() {
        Builder user;
        const Project first = user.project();
        user.wire("relu2", "dense1");
        QVERIFY(user.project() == first);
        VERIFY_SOUND(lacks(user.firstProblem(), {"cycle"}));
        user.clickAt((user.middleOf("x") + user.middleOf("dense1")) / 2 + QPointF(0, 2));
        QTest::keyClick(&user.canvas(), Qt::Key_Delete);
        QCOMPARE(user.project().find("dense1")->from, Names{});
        VERIFY_SOUND(lacks(user.firstProblem(), {"dense1", "needs 1 input"}));
        QVERIFY(user.canvas().node("relu1")->fault().isEmpty());
    }

    void theInspectorRenamesAndRefusesBadValues() {
        Builder user;
        user.clickAt(user.middleOf("dense1"));
        user.type("Name", "<b>first");
        QCOMPARE(user.project().find("relu1")->from, Names{"<b>first"});
        QCOMPARE(user.canvas().selectedLayer(), "<b>first");
        const Project before = user.project();
        user.type("Units", "0");
        user.type("Name", "out");
        QVERIFY(user.project() == before);
        QCOMPARE(user.find<QLineEdit>("Units").text(), "64");
    }
};

}  // namespace espalier::test

QTEST_MAIN(espalier::test::CanvasTest)
#include "canvas_test.moc"
