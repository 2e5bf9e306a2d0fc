// A check that crashes or hangs does not spoil those after it.
#include "core/system/isolation.h"

#include <csignal>

#include <unistd.h>

#include "tests/support/support.h"

namespace espalier::test {
class IsolationTest : public QObject {
    Q_OBJECT
private slots:
    void eachCheckEndsAlone() {
        const std::vector<IsolatedCheck> all{{"hangs", [] { return pause() == 0; }},
                                             {"dies", [] { return std::raise(SIGKILL) == 0; }},
                                             {"throws", []() -> bool { throw Error("no good."); }},
                                             {"passes", [] { return std::puts("fine") >= 0; }}};
        std::vector<IsolatedResult> results;
        runIsolated(all, 2, 2, [&](const IsolatedResult& result) { results.push_back(result); });
        QCOMPARE(results.size(), all.size());
        VERIFY_SOUND(lacks(results[0].text, {"hangs", "time limit"}));
        VERIFY_SOUND(lacks(results[1].text, {"dies", "Killed"}));
        VERIFY_SOUND(lacks(results[2].text, {"throws", "no good."}));
        QCOMPARE(results[3].text, "fine\n");
        for (size_t index = 0; index < all.size(); ++index) QCOMPARE(results[index].passed, index == 3);
    }
};

}  // namespace espalier::test

ESPALIER_TEST(IsolationTest)
#include "isolation_test.moc"
