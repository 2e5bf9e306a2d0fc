// Splits are stratified, complete and decided by their own seed, and a sample keeps its side.
#include <set>

#include <fmt/ranges.h>

#include "core/base/random.h"
#include "core/data/io/files.h"
#include "core/data/new_project.h"
#include "core/project/format/project_text.h"
#include "tests/support/data_support.h"
#include "tests/support/support.h"

namespace espalier::test {
namespace {

Split splitOf(const SplitHints& hints, const SettingValues& values = {}) {
    return divide(hints, {.split = values}, false).split;
}

/// Sorted by class.
SplitHints classesOf(const std::vector<int>& sizes) {
    SplitHints hints;
    for (int code = 0; code < std::ssize(sizes); ++code)
        hints.strata.insert(hints.strata.end(), sizes[code], code);
    hints.rows = allRows(static_cast<int32_t>(hints.strata.size()));
    hints.identities.assign(hints.rows.begin(), hints.rows.end());
    return hints;
}

/// Its inputs follow from its number. Samples with the same number are copies.
struct Sample {
    int64_t number, label;
};

std::string csvOf(const std::vector<Sample>& samples, bool grouped) {
    std::string text = grouped ? "index,patient,u,v,kind\n" : "index,u,v,kind\n";
    for (const Sample& sample : samples) {
        text += fmt::format("{},{}{}.5,{},k{}\n", &sample - samples.data(),
                            grouped ? fmt::format("p{},", sample.number / 4) : "", sample.number,
                            mix(1, sample.number) % 97, sample.label);
    }
    return text;
}

/// By a sample's number. Copies on two sides, and a part of over twice its share, fail the test.
std::map<int64_t, int> sidesOf(const std::vector<Sample>& samples, const Split& split) {
    std::map<int64_t, int> sides;
    int side = 0;
    for (const Rows* part : {&split.training, &split.validation, &split.test}) {
        if (side > 0 && static_cast<double>(part->size()) > 2 * 0.15 * static_cast<double>(samples.size()))
            QTest::qFail("a part is too large", __FILE__, __LINE__);
        for (const int32_t row : *part) {
            if (sides.emplace(samples[row].number, side).first->second != side)
                QTest::qFail("copies are apart", __FILE__, __LINE__);
        }
        ++side;
    }
    return sides;
}

/// As it is after saving and opening.
DataSpec storedSpec(const DataSpec& spec) {
    return parseProject(formatProject({.data = spelledOut(spec, loadDataset(spec))}), {}).data;
}

std::vector<Sample> alternating(int64_t count) {
    std::vector<Sample> samples(count);
    for (int64_t number = 0; number < count; ++number) samples[number] = {number, number % 2};
    return samples;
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

    void aSampleKeepsItsSideAsTheDataChanges() {
        const Scratch scratch;
        for (int seed = 0; seed < 60; ++seed) {
            RandomSequence random(seed);
            const bool grouped = seed % 3 == 0;
            const int64_t count = std::array{80, 200, 700, 3000}[seed % 4], classes = 2 + random.below(6);
            int64_t next = 0;
            std::vector<Sample> samples;
            const auto add = [&](int64_t more) {
                for (; more > 0; --more)
                    samples.push_back({random.below(10) == 0 && next > 0 ? random.below(next) : next++,
                                       random.below(1 + random.below(classes))});
            };
            add(count);
            const DataSpec spec = storedSpec(dataAt(scratch.write("t.csv", csvOf(samples, grouped))));
            std::map<int64_t, int> known = sidesOf(samples, loadDataset(spec).binding.split);
            for (int round = 0; round < 3; ++round) {
                add(random.below(count / 3));
                std::erase_if(samples, [&](const Sample&) { return random.below(12) == 0; });
                for (Sample& sample : samples)
                    sample.label = random.below(8) == 0 ? random.below(classes + 1) : sample.label;
                random.shuffle(samples);
                scratch.write("t.csv", csvOf(samples, grouped));
                for (const auto& [number, side] : sidesOf(samples, loadDataset(spec).binding.split))
                    QVERIFY2(known.emplace(number, side).first->second == side,
                             fmt::format("seed {}, round {}", seed, round).c_str());
            }
        }
    }

    void ignoringAColumnMovesNoRow() {
        const Scratch scratch;
        DataSpec spec = storedSpec(dataAt(scratch.write("plants.csv", plantsCsv())));
        const Split before = loadDataset(spec).binding.split;
        spec.columns["soil"]["role"] = "ignored";
        QVERIFY(loadDataset(spec).binding.split == before);
    }

    void namingAGroupLaterKeepsTheShares() {
        const Scratch scratch;
        std::vector<Sample> samples = alternating(800);
        DataSpec spec = dataAt(scratch.write("t.csv", csvOf(samples, false)));
        spec = storedSpec(spec);
        std::string text = "index,u,v,kind,site\n";
        for (const Sample& sample : samples)
            text += fmt::format("{0},{0}.5,{1},k{2},s{3}\n", sample.number, mix(1, sample.number) % 97,
                                sample.label, sample.number / 20);
        scratch.write("t.csv", text);
        spec.group = "site";
        const Split split = loadDataset(spec).binding.split;
        for (const Rows* part : {&split.validation, &split.test})
            QCOMPARE_LE(std::abs(std::ssize(*part) - 120), 20);
    }

    void anIdThatComesToRepeatMovesNoOtherRow() {
        const Scratch scratch;
        std::vector<Sample> samples;
        for (int64_t number = 0; number < 1200; number += 4) samples.push_back({number, number / 4 % 2});
        const DataSpec spec = storedSpec(dataAt(scratch.write("t.csv", csvOf(samples, true))));
        const std::map<int64_t, int> before = sidesOf(samples, loadDataset(spec).binding.split);
        for (int64_t number = 2000; number < 2200; ++number) samples.push_back({number, number % 2});
        scratch.write("t.csv", csvOf(samples, true));
        QVERIFY(std::ranges::includes(sidesOf(samples, loadDataset(spec).binding.split), before));
    }

    void aLargeBlockOfCopiesGoesToTraining() {
        std::vector<Sample> samples(250, {0, 0});
        for (int64_t number = 1; number <= 300; ++number) samples.push_back({number, number % 2});
        for (int seed = 0; seed < 40; ++seed) {
            const Split split = load(csvOf(samples, false), [&](DataSpec& spec) {
                                    spec.split["seed"] = seed;
                                    spec.version = 1 + seed % 2;
                                }).binding.split;
            QCOMPARE(sidesOf(samples, split).at(0), 0);
            for (const Rows* part : {&split.validation, &split.test})
                QCOMPARE_LE(std::abs(std::ssize(*part) - 82), 3);
        }
    }

    void anExclusionFollowsItsRow() {
        const Scratch scratch;
        std::vector<Sample> samples = alternating(60);
        DataSpec spec = dataAt(scratch.write("t.csv", csvOf(samples, false)));
        spec.exclude = {"12", "30"};
        spec = storedSpec(spec);
        samples[10].label = 1;
        samples.insert(samples.begin(), {100, 0});
        std::swap(samples[3], samples[29]);
        scratch.write("t.csv", csvOf(samples, false));
        const std::map<int64_t, int> sides = sidesOf(samples, loadDataset(spec).binding.split);
        QCOMPARE(sides.size(), 59);
        QVERIFY(!sides.contains(10) && !sides.contains(28));
    }

    void aPictureKeepsItsSideAndItsExclusion() {
        const Scratch scratch;
        const Path folder = writePictures(scratch, "pictures", 50);
        const auto sidesByContent = [](const DataSpec& spec) {
            const Dataset dataset = loadDataset(spec);
            std::map<uint64_t, int> sides;
            int side = 0;
            for (const Rows* part : {&dataset.binding.split.training, &dataset.binding.split.validation,
                                     &dataset.binding.split.test}) {
                for (const int32_t row : *part) sides[dataset.summary.table->contents[row]] = side;
                ++side;
            }
            return sides;
        };
        DataSpec spec = storedSpec(dataAt(folder));
        const std::map<uint64_t, int> before = sidesByContent(spec);
        spec.exclude = {"dark/3.png"};
        spec = storedSpec(spec);
        spec.settings["size"] = 4;
        for (const std::string name : {"3.png", "4.png", "5.png"})
            std::filesystem::rename(folder / "dark" / name, folder / "light" / ("was-" + name));
        std::filesystem::remove(folder / "light/7.png");
        const std::map<uint64_t, int> after = sidesByContent(spec);
        QCOMPARE(after.size(), 98);
        QVERIFY(std::ranges::includes(before, after));
    }

    void aRunIsJudgedOnTheSamplesThatRemain() {
        const Scratch scratch;
        std::vector<Sample> samples = alternating(200);
        const DataSpec spec = storedSpec(dataAt(scratch.write("t.csv", csvOf(samples, false))));
        const DataBinding binding = loadDataset(spec).binding;
        std::map<int64_t, int> expected = sidesOf(samples, binding.split);
        expected.erase(samples[binding.split.test.front()].number);
        samples.erase(samples.begin() + binding.split.test.front());
        samples.insert(samples.begin(), {{500, 0}, {501, 7}});
        RandomSequence(1).shuffle(samples);
        scratch.write("t.csv", csvOf(samples, false));
        const Dataset remaining = reloadDataset(spec, binding, IfChanged::Follow);
        QCOMPARE(sidesOf(samples, remaining.binding.split), expected);
        VERIFY_SOUND(lacks(remaining.change, {"29 of 30 for the test"}));
        VERIFY_ERROR(reloadDataset(spec, binding, IfChanged::Refuse), "has changed");
    }

    void twelveRowsWithALoneClassAreUsable() {
        const Split split = splitOf(classesOf({6, 5, 1}));
        QVERIFY(!split.validation.empty() && !split.test.empty());
        QCOMPARE(split.training.back(), 11);
        VERIFY_ERROR(splitOf(classesOf({50}), {{"test", 0.5}, {"validation", 0.5}}), "nothing to train on");
    }
};

}  // namespace espalier::test

ESPALIER_TEST(SplitTest)
#include "split_test.moc"
