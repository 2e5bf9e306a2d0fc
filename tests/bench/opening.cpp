// Opens a folder of pictures in the real window and pages through it, and reports the longest that the window
// stood still.
#include <QListView>

#include <sys/resource.h>

#include "tests/bench/pause_watch.h"
#include "tests/ui/user.h"

int main(int argc, char** argv) try {
    using namespace espalier;
    const QApplication application(argc, argv);
    if (argc != 2) throw std::runtime_error("usage: opening_bench FOLDER");
    ui::theme::apply();
    test::User user;
    test::PauseWatch pauses;

    user.window.open(argv[1]);
    while (user.window.document().isLoading()) QTest::qWait(20);
    QTest::qWait(500);
    const qint64 whileOpening = pauses.takeLongest();
    for (int page = 0; page < 100; ++page) {
        QTest::keyClick(&user.find<QListView>("Pictures"), page == 50  ? Qt::Key_End
                                                           : page < 50 ? Qt::Key_PageDown
                                                                       : Qt::Key_PageUp);
        QTest::qWait(20);
    }
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    fmt::print("In the window: the longest pause is {} ms while opening and {} ms while paging, peak {} MB\n",
               whileOpening, pauses.takeLongest(), usage.ru_maxrss / 1000);
    return 0;
} catch (const std::exception& error) {
    qCritical("%s", error.what());
    return 1;
}
