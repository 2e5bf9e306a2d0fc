// Splits are stratified, complete and decided by their own seed.
#include "core/graph/random.h"
#include "tests/support/support.h"

namespace espalier::test {
namespace {

Split splitOf(const SplitHints& hints, const SettingValues& values = {}) {
    return makeSplit(hints, {splitSettings(), values}, false);
}

/// Sorted by class.
SplitHints classesOf(const std::vector<int>& sizes) {
    SplitHints hints;
    for (int code = 0; code < std::ssize(sizes); ++code)
        hints.strata.insert(hints.strata.end(), sizes[code], code);
    hints.rows = allRows(static_cast<int32_t>(hints.strata.size()));
    return hints;
}

}  // namespace

class SplitTest : public QObject {
    Q_OBJECT
private slots:
    void eachClassIsDividedInTheSameShares() {
        RandomSequence random(5);
        for (int trial = 0; trial < 50; ++trial) {
            std::vector<int> sizes{40};
            while (random.below(5) > 0) sizes.push_back(1 + static_cast<int>(random.below(200)));
            const SplitHints hints = classesOf(sizes);
            const Split split = splitOf(hints, {{"seed", trial}, {"test", 0.2}});
            for (int code = 0; code < std::ssize(sizes); ++code) {
                const auto count = [&](const Rows& rows) {
                    return std::ranges::count(rows, code, [&](int32_t row) { return hints.strata[row]; });
                };
                QVERIFY(count(split.training) >= 1);
                QVERIFY(std::abs(count(split.test) - 0.2 * sizes[code]) <= 1.5);
                QVERIFY(std::abs(count(split.validation) - 0.15 * sizes[code]) <= 1.5);
            }
            Rows all = split.training;
            for (const Rows* part : {&split.validation, &split.test})
                all.insert(all.end(), part->begin(), part->end());
            std::ranges::sort(all);
            QCOMPARE(all, hints.rows);
        }
    }

    void itsSeedDecides() {
        const SplitHints hints = classesOf({50, 50});
        QVERIFY(splitOf(hints, {{"seed", 3}}) == splitOf(hints, {{"seed", 3}}));
        QVERIFY(splitOf(hints, {{"seed", 3}}) != splitOf(hints, {{"seed", 4}}));
    }

    void anOrderedSplitHoldsOutTheEnd() {
        const Split split =
            splitOf(classesOf({5, 5}), {{"ordered", true}, {"test", 0.2}, {"validation", 0.1}});
        QCOMPARE(split.test, (Rows{8, 9}));
        QCOMPARE(split.validation, Rows{7});
    }

    void twelveRowsWithALoneClassAreUsable() {
        const Split split = splitOf(classesOf({6, 5, 1}));
        QVERIFY(!split.validation.empty() && !split.test.empty());
        QCOMPARE(split.training.back(), 11);
        VERIFY_ERROR(splitOf(classesOf({50}), {{"test", 0.5}, {"validation", 0.5}}), "nothing to train on");
    }
};

}  // namespace espalier::test

QTEST_GUILESS_MAIN(espalier::test::SplitTest)
#include "split_test.moc"
