// Sounds in the window, with a made-up microphone.
#include <QLabel>
#include <QListWidget>

#include "tests/support/whistles.h"
#include "tests/ui/user.h"
#include "ui/sound/loudspeaker.h"
#include "ui/sound/microphone_view.h"

namespace espalier::test {
namespace {

void whistleInto(ui::MicrophoneView& microphone, bool rises) {
    const std::vector<float> pause(24'000);
    for (const std::vector<float>& steps : {pause, resampled(whistleOf(rises, 900), 48'000).steps, pause})
        microphone.hear(steps, 48'000);
}

}  // namespace

class SoundsViewTest : public QObject {
    Q_OBJECT
private slots:
    void soundsArePlayedRecordedAndTriedLive() {
        User user;
        const Path set = writeWhistles(user.home, "set", 40);
        user.window.open(set);
        user.waitForData();
        const auto& shown = user.find<ui::SoundView>("Wave and spectrogram");
        QCOMPARE(shown.sound().steps.size(), whistleOf(false, 0).steps.size());
        QTest::keyClick(&user.find<QListWidget>("Recordings"), Qt::Key_Down);
        QCOMPARE(shown.sound().steps.size(), whistleOf(false, 2).steps.size());
        user.click("Play");
        const double seconds =
            static_cast<double>(user.window.findChild<ui::Loudspeaker*>()->played().size()) / 2 /
            ui::Loudspeaker::kRate;
        QCOMPARE_LT(std::abs(seconds - shown.sound().seconds()), 0.001);

        user.willPress("Done", {}, [&] {
            auto& keep = user.find<QPushButton>("Keep the last sound");
            // There is nothing to keep at first.
            QTest::mouseClick(&keep, Qt::LeftButton);
            whistleInto(user.find<ui::MicrophoneView>(), false);
            QTest::mouseClick(&keep, Qt::LeftButton);
        });
        user.choose({"File", "Record Sounds"});
        user.waitForData();
        QCOMPARE(std::distance(std::filesystem::directory_iterator(set / "falls"), {}), 21);
        QCOMPARE(user.window.document().data().summary.samples, 41);

        user.press("F5");
        QVERIFY(user.runBecomes(ui::RunState::Finished));
        user.goTo(ui::Tab::Results);
        QVERIFY(user.verdictArrives());
        user.turnTo("Try it");
        user.click("Listen");
        for (const bool rises : {true, false}) {
            const auto isHeard = [&] {
                whistleInto(user.find<ui::MicrophoneView>(), rises);
                return user.find<QLabel>("Prediction").text().contains(rises ? "rises" : "falls");
            };
            QTRY_VERIFY_WITH_TIMEOUT(isHeard(), User::kPatience);
        }
    }
};

}  // namespace espalier::test

ESPALIER_TEST(SoundsViewTest)
#include "sounds_view_test.moc"
