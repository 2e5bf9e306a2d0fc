// Choosing a device in the window. The reference backend plays the GPU.
#include <QAbstractItemView>
#include <QComboBox>
#include <QLabel>

#include "core/runtime/reference_backend.h"
#include "tests/support/support.h"
#include "tests/ui/user.h"

namespace espalier::test {
namespace {

struct PretendGpu : Gpu {
    std::string description() const override {
        if (!absence.empty()) throw DeviceError("{}", absence);
        return "Pretend 9000, 8 GB";
    }
    std::unique_ptr<Backend> open() const override {
        if (full) throw DeviceError("the GPU is out of memory.");
        return std::make_unique<ReferenceBackend<float>>();
    }

    double secondsToStart() const override { return startSeconds; }
    double now() const override { return 0; }

    std::atomic<double> startSeconds = 0;
    std::string absence;
    std::atomic<bool> full = false;
};

void pick(QComboBox& box, int row) {
    QTest::mouseClick(&box, Qt::LeftButton);
    QTest::keyClick(box.view(), Qt::Key_Home);
    for (int step = 0; step < row; ++step) QTest::keyClick(box.view(), Qt::Key_Down);
    QTest::keyClick(box.view(), Qt::Key_Return);
}

bool shows(User& user, const QString& words) {
    return std::ranges::any_of(user.window.findChildren<QLabel*>(), [&](const QLabel* label) {
        return label->isVisible() && label->text().contains(words);
    });
}

std::string deviceOfANewRun(User& user) {
    user.click("Train");
    if (!user.runBecomes(ui::RunState::Finished)) return user.window.run().status().failure;
    return loadCheckpoint(user.window.run().folder() / "last.h5").progress.device.name();
}

}  // namespace

class DeviceTest : public QObject {
    Q_OBJECT
private slots:
    void initTestCase() { ui::theme::apply(); }

    void theChosenDeviceTrains() {
        PretendGpu gpu;
        User user(gpu);
        user.openData(user.home.write("plants.csv", plantsCsv()));
        user.goTo(ui::Tab::Train);
        user.type("Epochs", "2");
        auto& box = user.find<QComboBox>("Device");
        QTRY_COMPARE(box.itemText(2), "Pretend 9000, 8 GB");
        QCOMPARE(deviceOfANewRun(user), "cuda");
        QTRY_VERIFY(shows(user, "The GPU was chosen"));
        gpu.startSeconds = 5;
        QCOMPARE(deviceOfANewRun(user), "cpu");
        QTRY_VERIFY(shows(user, "too short to repay"));
        gpu.startSeconds = 0;

        pick(box, 1);
        QCOMPARE(deviceOfANewRun(user), "cpu");

        gpu.full = true;
        pick(box, 0);
        QCOMPARE(deviceOfANewRun(user), "cpu");
        VERIFY_SOUND(
            lacks(user.find<ui::Banner>().message().toStdString(), {"The CPU is used", "out of memory"}));
        pick(box, 2);
        user.click("Train");
        QVERIFY(user.runBecomes(ui::RunState::Failed));
        VERIFY_SOUND(lacks(user.window.run().status().failure, {"out of memory"}));
    }

    void saysWhyNoGpuIsOffered() {
        PretendGpu gpu;
        gpu.absence = "the driver is too old.";
        User user(gpu);
        user.openData(user.home.write("plants.csv", plantsCsv()));
        auto& box = user.find<QComboBox>("Device");
        QTRY_COMPARE(box.itemText(2), "No GPU: the driver is too old.");
        pick(box, 2);
        QCOMPARE(box.currentIndex(), 1);
    }
};

}  // namespace espalier::test

ESPALIER_TEST(DeviceTest)
#include "device_test.moc"
