// Times Live in the real window, from the key that ends an edit to the new design's score.
#include "tests/bench/pause_watch.h"
#include "tests/ui/user.h"
#include "ui/live/live_strip.h"

namespace espalier::test {
namespace {

void timeEditsOf(const QString& example) {
    User user;
    user.window.resize(1280, 720);
    user.click(example);
    if (!user.runBecomes(ui::RunState::Finished)) throw std::runtime_error("the example did not finish");
    user.press("Ctrl+2");
    user.click("Live");
    const ui::LiveDesign& live = user.find<ui::LiveStrip>().design();
    const auto waitFor = [&](bool finalScore) {
        while (live.shown() == nullptr || live.isStale() || (finalScore && !live.shown()->isFinal)) {
            if (!live.obstacle().isEmpty()) throw std::runtime_error(live.obstacle().toStdString());
            QTest::qWait(2);
        }
    };
    waitFor(true);
    user.clickAt(user.middleOf("dense1"));
    PauseWatch pauses;
    std::vector<qint64> firsts, finals;
    for (int units = 20; units <= 100; units += 10) {
        user.canvas().setFocus();
        user.press("Return");
        QTest::keyClicks(QApplication::focusWidget(), QString::number(units));
        QElapsedTimer clock;
        clock.start();
        QTest::keyClick(QApplication::focusWidget(), Qt::Key_Return);
        waitFor(false);
        firsts.push_back(clock.elapsed());
        waitFor(true);
        finals.push_back(clock.elapsed());
        QTest::qWait(50);
    }
    std::ranges::sort(firsts);
    std::ranges::sort(finals);
    fmt::print("| {} | {} | {} | {} |\n", example.toStdString(), firsts[firsts.size() / 2],
               finals[finals.size() / 2], pauses.takeLongest());
}

}  // namespace
}  // namespace espalier::test

int main(int argc, char** argv) try {
    const QApplication application(argc, argv);
    espalier::ui::theme::apply();
    fmt::print("| Example | First score, ms | Final score, ms | Longest pause, ms |\n|---|---|---|---|\n");
    for (const char* example : {"Spirals", "Penguins"}) espalier::test::timeEditsOf(example);
    return 0;
} catch (const std::exception& error) {
    qCritical("%s", error.what());
    return 1;
}
