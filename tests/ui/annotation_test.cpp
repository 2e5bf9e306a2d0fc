// From a folder of bare pictures to masks and boxes, with the mouse; and the examples of both.
#include "core/data/scenes/drawn_annotations.h"
#include "core/tasks/scene_figures.h"
#include "tests/support/discs.h"
#include "tests/ui/user.h"
#include "ui/annotation/annotation_canvas.h"
#include "ui/annotation/annotation_dialog.h"
#include "ui/plots/picture_wall.h"

namespace espalier::test {
namespace {

QRectF areaOf(const BoundingBox& box) { return {box.left, box.top, box.width(), box.height()}; }

/// Has five bare pictures open, and the first in the editor.
struct Annotating : User {
    explicit Annotating(const QString& command) {
        window.open(writeDiscs(home, "set", 5, nullptr) / "images");
        waitForData();
        willAnswer(QMessageBox::Save, [this] { willChooseFile(home / "p.espalier"); });
        QTest::mouseClick(&find<QPushButton>(command), Qt::LeftButton);
        if (!sees("Picture to annotate")) throw std::runtime_error("the editor does not open");
    }

    ui::AnnotationCanvas& picture() { return find<ui::AnnotationCanvas>(); }
    DrawnAnnotations drawn() const { return DrawnAnnotations(home / "p-annotations"); }

    void key(const QString& keys) {
        picture().window()->activateWindow();
        if (!QTest::qWaitForWindowActive(picture().window()))
            throw std::runtime_error("the editor has no focus");
        QTest::keySequence(&picture(), QKeySequence(keys));
    }

    /// In the picture's pixels.
    void stroke(const QList<QPointF>& points) {
        QTest::mousePress(&picture(), Qt::LeftButton, {}, picture().toScreen(points.front()).toPoint());
        for (const QPointF point : points) QTest::mouseMove(&picture(), picture().toScreen(point).toPoint());
        QTest::mouseRelease(&picture(), Qt::LeftButton, {}, picture().toScreen(points.back()).toPoint());
    }

    bool getsProposal() {
        key("F5");
        return QTest::qWaitFor([this] { return find<QPushButton>("Accept the proposal").isEnabled(); },
                               kPatience);
    }

    void close() {
        key("Esc");
        waitForData();
    }
};

}  // namespace

class AnnotationTest : public QObject {
    Q_OBJECT
private slots:

    void strokesOnThreePicturesGiveAMaskForAFourth() {
        Annotating user("Paint masks...");
        for (int number = 0; number < 3; ++number) {
            const Discs discs(number);
            const BoundingBox &disc = discs.boxes[0], &square = discs.boxes[1];
            const QPointF middle = areaOf(disc).center();
            const double reach = disc.width() / 2 - 1.5;
            user.key("2");
            user.stroke({middle - QPointF(reach, 0), middle + QPointF(reach, 0)});
            user.stroke({middle - QPointF(0, reach), middle + QPointF(0, reach)});
            user.key("1");
            const QRectF around = areaOf(disc).adjusted(-1.5, -1.5, 1.5, 1.5);
            user.stroke({around.topLeft(), around.topRight(), around.bottomRight(), around.bottomLeft(),
                         around.topLeft()});
            user.stroke({{26, 1}, areaOf(square).center(), {46, 47}});
            user.key("Right");
        }
        QVERIFY(user.getsProposal());
        user.key("A");
        user.close();
        const ClassMask truth = renumbered(Discs(3).mask, {0, 1, 0});
        QCOMPARE_GT(diceOf(overlapsOf(truth, user.drawn().mask("3.png"), 2)[1]), 0.85);
        QCOMPARE(user.window.document().data().dataset->binding.split.trainingSamples(), 4);
        QCOMPARE(loadProject(user.home / "p.espalier"), user.project());
        QCOMPARE(std::distance(std::filesystem::directory_iterator(user.home / "set/images"), {}), 5);
    }

    void boxesOnThreePicturesGiveBoxesForAFourth() {
        Annotating user("Draw boxes...");
        for (int number = 0; number < 3; ++number) {
            for (const BoundingBox& box : Discs(number).boxes)
                user.stroke({areaOf(box).topLeft(), areaOf(box).bottomRight()});
            user.key("Right");
        }
        QVERIFY(user.getsProposal());
        user.key("A");
        user.close();
        const std::vector<NamedBox> found = user.drawn().boxes().back().boxes;
        QCOMPARE(found.size(), 2);
        for (const BoundingBox& box : Discs(3).boxes)
            QVERIFY(std::ranges::any_of(
                found, [&](const NamedBox& own) { return intersectionOverUnion(own.box, box) > 0.5; }));
    }

    void anOutlineIsFilledErasedAndUndone() {
        Annotating user("Paint masks...");
        const auto classAt = [&](int x, int y) {
            user.key("Right");
            user.key("Left");
            return user.drawn().hasMask("0.png") ? int{user.drawn().mask("0.png").classes[y * 48 + x]} : -1;
        };
        user.stroke({{10, 10}, {30, 10}, {30, 30}, {10, 30}, {10, 10}});
        QCOMPARE(classAt(20, 20), ClassMask::kIgnored);
        user.key("F");
        user.stroke({{20, 20}});
        QCOMPARE(classAt(20, 20), 1);
        QCOMPARE(classAt(40, 40), ClassMask::kIgnored);
        user.key("E");
        user.key("+");
        user.stroke({{20.5, 20.5}});
        QCOMPARE(classAt(20, 20), ClassMask::kIgnored);
        QCOMPARE(classAt(23, 20), 1);
        user.key("Ctrl+Z");
        QCOMPARE(classAt(20, 20), 1);
        user.key("Ctrl+Z");
        user.key("Ctrl+Z");
        QCOMPARE(classAt(20, 20), -1);
        user.key("Ctrl+Shift+Z");
        QTRY_VERIFY(user.drawn().hasMask("0.png"));
    }

    void aBoxIsMovedResizedRenamedAndDeleted() {
        Annotating user("Draw boxes...");
        const auto saved = [&] {
            user.key("Right");
            user.key("Left");
            return user.drawn().boxes().at(0).boxes;
        };
        user.stroke({{10, 10}, {20, 20}});
        user.stroke({{15, 15}, {25, 17}});
        user.stroke({{30, 22}, {40, 30}});
        QCOMPARE_GT(
            intersectionOverUnion(saved().at(0).box, {.left = 20, .top = 12, .right = 40, .bottom = 30}),
            0.97);
        QTimer::singleShot(100, &user.window, [] {
            auto* field = QApplication::activeModalWidget()->findChild<QLineEdit*>();
            QTest::keyClicks(field, "<b>cell");
            QTest::keyClick(field, Qt::Key_Return);
        });
        QTest::mouseClick(&user.find<QPushButton>("Rename..."), Qt::LeftButton);
        QCOMPARE(saved().at(0).name, "<b>cell");
        user.stroke({{30, 20}});
        user.key("Del");
        QTRY_VERIFY(user.drawn().boxes().empty());
        user.key("N");
        QVERIFY(saved().empty());
        user.key("R");
        user.close();
        QVERIFY(user.drawn().boxes().empty());
    }

    void anExampleTrainsAndShowsItsErrors_data() {
        QTest::addColumn<QString>("example");
        for (const char* example : {"Cells", "Parts"}) QTest::newRow(example) << example;
    }

    void anExampleTrainsAndShowsItsErrors() {
        QFETCH(QString, example);
        User user;
        user.click(example);
        QVERIFY(user.sees("Live predictions"));
        QVERIFY(QTest::qWaitFor([&] { return user.window.run().epochs().size() >= 8; }, User::kPatience));
        user.click("Stop");
        QVERIFY(user.runBecomes(ui::RunState::Stopped));
        user.goTo(ui::Tab::Results);
        QVERIFY(user.sees("Figures by class"));
        QCOMPARE(user.find<QTableWidget>("Figures by class").rowCount(), 3);
        QVERIFY(user.verdictArrives());
        QVERIFY(!user.find<QLabel>("Verdict").text().contains("No better than the baseline"));
        QTRY_VERIFY_WITH_TIMEOUT(user.find<QListWidget>("Worst pictures").count() > 0, User::kPatience);
        user.turnTo("Try it");
        user.willChooseFile(user.project().data.path / "images");
        user.click("Predict a folder...");
        QVERIFY(user.sees("Predictions"));
        user.willChooseFile(user.home / "Documents");
        user.click("Save to a folder...");
        QTRY_VERIFY_WITH_TIMEOUT(user.find<QLabel>("Prediction").text().startsWith("Wrote"), User::kPatience);
        QVERIFY(std::filesystem::exists(user.home / (example == "Cells"
                                                         ? "Documents/cells-predictions/cells-60.png"
                                                         : "Documents/parts-predictions/counts.csv")));
    }
};

}  // namespace espalier::test

ESPALIER_TEST(AnnotationTest)
#include "annotation_test.moc"
