// Copies of a run's history share their items, and yet each behaves as a value.
#include "core/base/history.h"
#include "core/base/random.h"
#include "tests/support/support.h"

namespace espalier::test {

class HistoryListTest : public QObject {
    Q_OBJECT
private slots:
    void copiesBehaveAsVectorsDo() {
        struct Item {
            int64_t step = 0, tag = 0;
            bool operator==(const Item&) const = default;
        };
        RandomSequence random(1);
        std::array<History<Item>, 3> histories;
        std::array<std::vector<Item>, 3> expected;
        for (int64_t tag = 0; tag < 3000; ++tag) {
            const int64_t one = random.below(3), other = random.below(3);
            if (random.below(20) > 0) {
                const Item item{std::ssize(expected[one]) + 1, tag};
                histories[one].append(item);
                expected[one].push_back(item);
            } else {
                const int64_t step = std::max<int64_t>(0, std::ssize(expected[other]) - random.below(3));
                histories[one] = histories[other].upTo(step);
                expected[one] = std::vector(expected[other].begin(), expected[other].begin() + step);
            }
            QVERIFY(std::ranges::equal(histories, expected, std::ranges::equal));
        }
    }
};

}  // namespace espalier::test

ESPALIER_TEST(HistoryListTest)
#include "history_list_test.moc"
