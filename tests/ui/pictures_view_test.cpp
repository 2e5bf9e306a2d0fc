// Photographs in the window: a pretrained start, labels, the map and the camera.
#include <QComboBox>
#include <QInputDialog>
#include <QVideoFrame>
#include <QVideoSink>

#include "core/data/data_files.h"
#include "core/data/new_project.h"
#include "core/pretrained/download.h"
#include "tests/support/made_up_hub.h"
#include "tests/ui/user.h"
#include "ui/camera/camera_view.h"
#include "ui/data/picture_grid.h"
#include "ui/data/picture_map.h"
#include "ui/plots/picture_viewer.h"

namespace espalier::test {
namespace {

QString wordsOf(User& user, const QString& label) { return user.find<QLabel>(label).text(); }

void chooseLast(User& user, const QString& box) { QTest::keyClick(&user.find<QComboBox>(box), Qt::Key_End); }

void choosePicture(QAbstractItemView& view, int index) {
    view.scrollTo(view.model()->index(index, 0));
    QTest::qWait(20);  // Its items are laid out a little later.
    QTest::mouseClick(view.viewport(), Qt::LeftButton, {},
                      view.visualRect(view.model()->index(index, 0)).center());
}

/// As a camera would hand it over.
void showToCamera(User& user, const QImage& image) {
    QVideoFrame frame({image.size(), QVideoFrameFormat::pixelFormatFromImageFormat(image.format())});
    frame.map(QVideoFrame::WriteOnly);
    for (ptrdiff_t row = 0; row < image.height(); ++row)
        std::copy_n(image.constScanLine(static_cast<int>(row)), image.bytesPerLine(),
                    frame.bits(0) + row * frame.bytesPerLine(0));
    frame.unmap();
    user.find<ui::CameraView>().findChild<QVideoSink*>()->setVideoFrame(frame);
}

}  // namespace

class PicturesViewTest : public QObject {
    Q_OBJECT
private slots:
    void initTestCase() { ui::theme::apply(); }

    void aPretrainedStartIsOneClickAway() {
        User user;
        MadeUpHub hub(user.home);
        user.window.open(writeScenes(user.home, "set", 20));
        user.waitForData();
        chooseLast(user, "Pretrained network");
        QTRY_VERIFY_WITH_TIMEOUT(wordsOf(user, "About the pretrained network").contains("It takes about"),
                                 User::kPatience);
        VERIFY_SOUND(lacks(wordsOf(user, "About the pretrained network").toStdString(), {"1 MB", "CC0"}));
        QCOMPARE(hub.requests, 0);

        hub.serves = MadeUpHub::Serves::CutOff;
        user.click("Use the pretrained network");
        QTRY_VERIFY(wordsOf(user, "About the pretrained network").contains("model.safetensors"));
        QVERIFY(user.project().training.startsAfresh());
        hub.serves = MadeUpHub::Serves::Whole;
        user.click("Use the pretrained network");
        QVERIFY(user.runBecomes(ui::RunState::Finished));
        QCOMPARE(user.window.run().record().project.training.pretrained, "tiny");
        QCOMPARE_GT(user.window.run().epochs().back().validation.metric, 0.85);

        user.choose({"Run", "Unfreeze the Last Blocks"});
        QTRY_VERIFY_WITH_TIMEOUT(user.window.run().folder().filename() == "run-2", User::kPatience);
        QVERIFY(user.runBecomes(ui::RunState::Finished));
        QVERIFY(!user.window.run().record().project.find("wide")->settings.contains("frozen"));
    }

    void aFileOfWeightsStartsItWithNoDownload() {
        User user;
        const MadeUpHub hub(user.home);
        user.window.open(writeScenes(user.home, "set", 10));
        user.waitForData();
        user.willChooseFile(user.home.write("model.safetensors", MadeUpHub::fileOf(MadeUpHub::tensors())));
        user.press("Ctrl+I");
        QVERIFY(user.runBecomes(ui::RunState::Finished));
        QCOMPARE(user.project().training.pretrained, "tiny");
        QCOMPARE(hub.requests, 0);
    }

    void keysRelabelAndExcludeAndUndoDoesTheReverse() {
        User user;
        const Path set = writeScenes(user.home, "set", 10);
        const uint64_t files = stampOfData(dataAt(set));
        user.window.open(set);
        user.waitForData();
        const Split split = user.window.document().data().dataset->binding.split;
        auto& grid = user.find<ui::PictureGrid>();
        choosePicture(grid, 2);
        for (const char* key : {"3", "2", "Del"}) user.press(key);
        QVERIFY(user.project().data.labels ==
                (std::map<std::string, std::string>{{"blue/2.png", "red"}, {"blue/3.png", "green"}}));
        QVERIFY(user.project().data.exclude.at(0).starts_with("blue/4.png #"));
        user.press("Ctrl+Z");
        user.waitForData();
        QVERIFY(user.project().data.exclude.empty() &&
                user.window.document().data().dataset->binding.split == split);

        QTest::keyClick(&grid, Qt::Key_Return);
        auto& viewer = user.find<ui::PictureViewer>();
        QVERIFY(user.sees("Present label"));
        viewer.activateWindow();
        QVERIFY(QTest::qWaitForWindowActive(&viewer));
        QTest::keyClick(&viewer, Qt::Key_3);
        QCOMPARE(user.project().data.labels.at("blue/4.png"), "red");
        QTest::keyClick(&viewer, Qt::Key_Left);
        QCOMPARE(wordsOf(user, "Present label"), "Label: red");
        QTest::keySequence(&viewer, QKeySequence::Undo);
        QCOMPARE(wordsOf(user, "Present label"), "Label: blue");
        QCOMPARE(stampOfData(dataAt(set)), files);
    }

    void aWrongLabelIsFoundAndMendedInDataAndInMistakes() {
        User user;
        const Path set = writeScenes(user.home, "set", 30);
        user.window.open(set);
        user.waitForData();

        const Dataset& dataset = *user.window.document().data().dataset;
        const Path moved = (*dataset.samples.files)[dataset.binding.split.validation.front()];
        user.click("Not now");
        choosePicture(user.find<ui::PictureGrid>(), dataset.binding.split.validation.front());
        user.press("3");
        user.press("F5");
        QVERIFY(user.runBecomes(ui::RunState::Finished));

        user.goTo(ui::Tab::Data);
        QTest::keyClick(&user.find<QComboBox>("Pictures shown"), Qt::Key_Down);
        const QAbstractItemModel& suspects = *user.find<ui::PictureGrid>().model();
        QTRY_COMPARE_WITH_TIMEOUT(suspects.index(0, 0).data().toString(), QString("red\u2028blue?"),
                                  User::kPatience);

        user.goTo(ui::Tab::Results);
        QVERIFY(user.verdictArrives());
        auto& mistakes = user.find<QTableView>("Samples");
        choosePicture(mistakes, 0);
        user.press("1");
        QCOMPARE(user.project().data.labels.at(moved.lexically_relative(set)), "blue");
        QCOMPARE(mistakes.model()->index(0, 1).data().toString(), "now blue");
    }

    void aFlatFolderIsLabelledFromSuggestionsAndTrained() {
        User user;
        const MadeUpHub hub(user.home);
        user.window.open(writeScenes(user.home, "flat", 15, true));
        user.waitForData();
        chooseLast(user, "Pretrained network");
        user.click("Use the pretrained network");
        QTRY_COMPARE_WITH_TIMEOUT(user.project().training.pretrained, "tiny", User::kPatience);
        auto& grid = user.find<ui::PictureGrid>();
        const auto suggests = [&](const char* ending) {
            return !grid.model()
                        ->match(grid.model()->index(0, 0), Qt::DisplayRole, ending, 1, Qt::MatchEndsWith)
                        .empty();
        };
        for (const auto& [row, name] : {std::pair{0, "blue"}, {15, "green"}, {30, "red"}}) {
            user.waitForData();
            // The first suggestions put the pictures in another order, which must not come between aim and
            // click.
            if (row == 30) QTRY_VERIFY_WITH_TIMEOUT(suggests("green?"), User::kPatience);
            choosePicture(grid, static_cast<int>(std::ranges::find(grid.rows(), row) - grid.rows().begin()));
            QTimer::singleShot(20, &grid, [name] {
                auto* box = QApplication::activeModalWidget()->findChild<QComboBox*>();
                QTest::keyClicks(box, name);
                QTest::keyClick(box, Qt::Key_Return);
            });
            user.press("L");
        }
        QTRY_VERIFY_WITH_TIMEOUT(grid.rows().size() == 42 && suggests("red?"), User::kPatience);
        choosePicture(grid, 0);
        // The keys go on working while the data is read again, and undo brings a picture back.
        for (const auto& [key, left] : {std::pair{"A", 41}, {"A", 40}, {"Ctrl+Z", 41}}) {
            user.press(key);
            user.waitForData();
            QTRY_COMPARE(std::ssize(grid.rows()), left);
        }
        QVERIFY(user.window.document().data().dataset);
        user.press("Ctrl+A");
        user.press("A");
        QCOMPARE_GE(
            std::ranges::count_if(user.project().data.labels,
                                  [](const auto& entry) { return entry.first.starts_with(entry.second); }),
            42);
        user.press("F5");
        QVERIFY(user.runBecomes(ui::RunState::Finished));
        QVERIFY(user.window.run().schema().target.classes == (Names{"blue", "green", "red"}));
    }

    void aBoxOnTheMapChoosesItsPictures() {
        User user;
        user.window.open(writeScenes(user.home, "set", 15));
        user.waitForData();
        chooseLast(user, "Pictures shown");
        auto& map = user.find<ui::PictureMap>();
        QTRY_VERIFY_WITH_TIMEOUT(!map.pixelOf(7).isNull(), User::kPatience);
        QTest::mousePress(&map, Qt::LeftButton, {}, map.pixelOf(7).toPoint() - QPoint(4, 4));
        QTest::mouseMove(&map, map.pixelOf(7).toPoint() + QPoint(4, 4));
        QTest::mouseRelease(&map, Qt::LeftButton, {}, map.pixelOf(7).toPoint() + QPoint(4, 4));
        user.click("Label as red");
        QCOMPARE(user.project().data.labels.at("blue/7.png"), "red");
    }

    void theCameraTakesPicturesAndIsTriedLive() {
        User user;
        const Path set = writeScenes(user.home, "set", 20);
        user.window.open(set);
        user.waitForData();
        user.willPress("Done", {}, [&] {
            showToCamera(user, sceneOf(210, 99));
            for (int turn = 0; turn < 2; ++turn)
                QTest::mouseClick(&user.find<QPushButton>("Take a picture"), Qt::LeftButton);
        });
        user.choose({"File", "Take Pictures"});
        user.waitForData();
        QCOMPARE(std::distance(std::filesystem::directory_iterator(set / "blue"), {}), 22);
        QCOMPARE(user.window.document().data().summary.samples, 62);

        user.press("F5");
        QVERIFY(user.runBecomes(ui::RunState::Finished));
        user.goTo(ui::Tab::Results);
        QVERIFY(user.verdictArrives());
        user.turnTo("Try it");
        user.click("Camera");
        for (const auto& [hue, name] : {std::pair{0, "red"}, {100, "green"}}) {
            showToCamera(user, sceneOf(hue, 5));
            QTRY_VERIFY_WITH_TIMEOUT(wordsOf(user, "Prediction").endsWith(name), User::kPatience);
        }
        QImage blank(48, 40, QImage::Format_RGB32);
        blank.fill(Qt::white);
        showToCamera(user, blank);
        QTRY_VERIFY_WITH_TIMEOUT(wordsOf(user, "Prediction").startsWith("Unfamiliar"), User::kPatience);
    }
};

}  // namespace espalier::test

ESPALIER_TEST(PicturesViewTest)
#include "pictures_view_test.moc"
