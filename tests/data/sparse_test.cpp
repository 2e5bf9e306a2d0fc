// LIBSVM files and chess positions, and the order in which a huge file is read.
#include <cmath>
#include <set>

#include "core/data/chess/chess_records.h"
#include "core/data/new_project.h"
#include "core/train/trainer.h"
#include "tests/support/support.h"

namespace espalier::test {
namespace {

using Indices = std::vector<int32_t>;

constexpr const char* kPosition =
    "r1bq1rk1/pp2bppp/2n2n2/2pp2B1/Q7/6P1/PPPNPPBP/R3K1NR w KQ - 0 1 | -343 | 0.0";
constexpr const char* kMirrored =
    "r3k1nr/pppnppbp/6p1/q7/2PP2b1/2N2N2/PP2BPPP/R1BQ1RK1 b kq - 0 1 | 343 | 1.0";

std::string libsvm() {
    std::string text;
    for (int row = 0; row < 40; ++row)
        text += fmt::format("{} {}:1 {}:0.{}\n", row % 2 == 0 ? "+1" : "-1", row % 2, 2 + row % 7, row + 1);
    return text;
}

Dataset load(const std::string& name, const std::string& bytes, const SettingValues& settings = {}) {
    const Scratch scratch;
    DataSpec spec = dataAt(scratch.write(name, bytes));
    spec.settings = settings;
    return loadDataset(spec);
}

template <class T>
std::vector<T> sampleOf(const Dataset& dataset, const std::string& name, int32_t row) {
    const Field& field = *std::ranges::find(dataset.samples.fields, name, &Field::name);
    std::vector<T> values(field.width);
    std::get<Field::Decoder<T>>(field.values)(row, values);
    return values;
}

std::string repeated(const std::string& text, int times) {
    return QByteArray::fromStdString(text).repeated(times).toStdString();
}

std::string recordBytes(const std::string& line) {
    const auto bytes = std::bit_cast<std::array<char, 32>>(parseChessLine(line));
    return {bytes.begin(), bytes.end()};
}

}  // namespace

class SparseTest : public QObject {
    Q_OBJECT
private slots:
    void readsLibsvm() {
        const Dataset data = load("a.txt", "\xef\xbb\xbf# Made up\r\n\r\n" +
                                               replaced(libsvm(), "\n", " \r\n") + "1\t5:2.5 # Short\n");
        QCOMPARE(data.binding.schema.target.classes, (std::vector<std::string>{"-1", "1"}));
        QCOMPARE(data.binding.schema.inputs[0].traits().vocabulary, 9);
        QCOMPARE(sampleOf<int32_t>(data, "x", 40), (Indices{5, -1}));
        QCOMPARE(sampleOf<float>(data, "x.values", 40), (std::vector{2.5F, 0.F}));
    }

    void namesTheLineOfABadEntry() {
        VERIFY_ERROR(load("a.txt", libsvm() + "1 3:"), "line 41", "INDEX:VALUE");
        VERIFY_ERROR(load("a.txt", libsvm() + "1 -3:1"), "line 41", "-3:1");
        VERIFY_ERROR(load("a.txt", libsvm() + "1 3:1,250"), "line 41", "decimal point");
        VERIFY_ERROR(load("a.txt", libsvm(), {{"features", 8}}), "line 7", "index 8", "data.features");
    }

    void aQueryStaysOnOneSide() {
        std::string text;
        for (int row = 0; row < 200; ++row)
            text += fmt::format("{} qid:{} 1:{} 2:1 # A document\n", row % 3, row / 10, row % 7);
        const Dataset data = load("a.txt", text);
        QCOMPARE(sampleOf<int32_t>(data, "x", 7), (Indices{1, 2}));
        std::set<int32_t> queries;
        for (const int32_t row : data.binding.split.training) queries.insert(row / 10);
        QCOMPARE(data.binding.split.training.size(), 10 * queries.size());
    }

    void firstRowsMayBeAllZeros() {
        const Dataset data = load("a.txt", repeated("1 \n-1\r\n", 1000) + libsvm());
        QCOMPARE(sampleOf<int32_t>(data, "x", 0), (Indices{-1, -1}));
        const Scratch scratch;
        for (const char* table : {"1\n2\n3\n", "5,2024-01-01 12:30\n", "1,2\n3,4\n"})
            QCOMPARE(dataAt(scratch.write("b.txt", table)).kind, "table");
    }

    void severalLabelsAreRefusedByName() {
        VERIFY_ERROR(load("a.txt", "0,2,3 1:1\n" + libsvm()), "line 1", "several labels",
                     "not supported yet");
        VERIFY_ERROR(load("a.txt", " 1:1\n1 2:1\n0,2 1:1\n" + libsvm()), "line 3", "several labels");
    }

    void classNumbersAreToldFromCounts() {
        const auto classesOf = [](const std::function<int(int)>& label) {
            std::string text;
            for (int row = 0; row < 600; ++row) text += fmt::format("{} 1:{}\n", label(row), row);
            return load("a.txt", text).binding.schema.target.classes.size();
        };
        QCOMPARE(classesOf([](int row) { return 1 + row % 26; }), 26);
        QCOMPARE(classesOf([](int row) { return row % 100; }), 100);
        QCOMPARE(classesOf([](int row) { return row % 3 - 1; }), 3);
        QCOMPARE(classesOf([](int row) { return std::array{1, 2, 3, 5, 6, 7}[row % 6]; }), 6);
        QCOMPARE(classesOf([](int row) { return static_cast<int>(-5 * std::log((row + 1) / 600.0)); }), 0);
        QCOMPARE(classesOf([](int row) { return 1950 + row % 60; }), 0);
    }

    void predictsForListsLongerThanAnyInTraining() {
        const Scratch scratch;
        const DataSpec spec = dataAt(scratch.write("a.txt", libsvm()));
        const auto dataset = std::make_shared<Dataset>(loadDataset(spec));
        Trainer(suggestProject(spec, *dataset), dataset, scratch / "run", {}).save();
        const Model model = loadCheckpoint(scratch / "run/last.h5").model;
        const auto predicted = [&](const std::string& text) {
            return predict(model, loadSamples(spec, model.schema, scratch.write("b.txt", text), false), {})
                .values;
        };
        QCOMPARE(predicted("1:1 2:0 3:0 4:0.5"), predicted("1:1 4:0.5"));
        QVERIFY(predicted("1:1 2:0 3:0 4:0.5") != predicted("1:1"));
    }

    void givesThePublishedFeaturesOfAPosition() {
        const SettingValues settings{{"buckets", 8}};
        for (const Dataset& data : {load("a.txt", repeated(fmt::format("{}\n", kPosition), 20), settings),
                                    load("a.BF", repeated(recordBytes(kPosition), 20), settings)}) {
            const Indices us = sampleOf<int32_t>(data, "us", 3);
            const Indices them = sampleOf<int32_t>(data, "them", 3);
            QCOMPARE(Indices(us.begin(), us.begin() + 4), (Indices{192, 324, 70, 199}));
            QCOMPARE(Indices(them.begin(), them.begin() + 4), (Indices{632, 764, 510, 639}));
            QCOMPARE(std::ranges::count(us, -1), 32 - 30);
            QCOMPARE(sampleOf<int32_t>(data, "bucket", 3), Indices{7});
            QCOMPARE(sampleOf<float>(data, "target", 3)[0], 0.8F / (1 + std::exp(343.F / 400)));
        }
        QCOMPARE(recordBytes(kMirrored), recordBytes(kPosition));
    }

    void refusesBrokenPositions() {
        const std::string good = repeated(recordBytes(kPosition), 20);
        VERIFY_ERROR(load("a.txt", fmt::format("My games\n{}", kPosition)), "line 1", "FEN");
        VERIFY_ERROR(load("a.bf", good + "cut"), "cut off");
        VERIFY_ERROR(load("a.bf", good + std::string(32, '\xff')), "record 21");
        VERIFY_ERROR(load("a.txt", fmt::format("{}\n{}", kPosition, replaced(kPosition, "Q7", "Q8"))),
                     "line 2", "eight squares");
        VERIFY_ERROR(load("a.txt", replaced(kPosition, "0.0", "2")), "line 1", "RESULT");
        VERIFY_ERROR(load("a.txt", replaced(kPosition, "R3K", "R3N")), "one king");
    }

    void aFileThatIsCutInUseGivesAnError() {
        const Scratch scratch;
        const Path path = scratch / "caf\xe9.bf";
        std::filesystem::rename(scratch.write("a.bf", repeated(recordBytes(kPosition), 5000)), path);
        const Dataset data = loadDataset(dataAt(path));
        std::filesystem::resize_file(path, 100 * sizeof(ChessRecord));
        QCOMPARE(sampleOf<int32_t>(data, "us", 99).front(), 192);
        // In the last page that is left, and past it.
        VERIFY_ERROR(sampleOf<int32_t>(data, "us", 100), "was cut", "record 101");
        VERIFY_ERROR(sampleOf<float>(data, "target", 4999), "was cut", "record 5000");
        std::filesystem::remove(path);  // Qt cannot.
    }

    void runsOfPositionsAreSplitWholeAndNoneIsScoredThatWasLearnt() {
        // Every position has its opponent's king elsewhere, or another piece beside its own.
        const auto positions = [](int kinds) {
            std::string bytes;
            for (int index = 0; index < 1001; ++index) {
                const int kind = index % kinds;
                const ChessRecord record{
                    .occupancy = 1 | uint64_t{2} << kind % 25 | uint64_t{1} << (32 + kind / 25 % 25),
                    .pieces = {static_cast<uint8_t>(5 | kind / 625 << 4), 13}};
                bytes.append(reinterpret_cast<const char*>(&record), sizeof record);
            }
            return bytes;
        };
        const Split repeating = load("a.bf", positions(700)).binding.split;
        std::set<int32_t> learnt;
        for (const int32_t row : spelledOut(repeating.training, repeating.run)) learnt.insert(row % 700);
        QVERIFY(!repeating.test.empty());
        for (const int32_t row : repeating.test) QVERIFY(!learnt.contains(row % 700));

        const Split split = load("a.bf", positions(1001)).binding.split;
        QCOMPARE(split.run, 3);
        std::set<int32_t> all(split.validation.begin(), split.validation.end());
        all.insert(split.test.begin(), split.test.end());
        for (const int32_t row : spelledOut(split.training, split.run)) QVERIFY(all.insert(row).second);
        QCOMPARE(all.size(), 1001);
    }

    void anEpochOfRunsMeetsEachRowOnceWhereverItIsEntered() {
        Split split{.run = 4096};
        for (int32_t run = 0; run < 300; ++run) split.training.push_back(run * split.run);
        SampleOrder order(split, 1);
        const std::span<const int32_t> epoch = order.rows(2, 0, split.trainingSamples());
        Rows rows(epoch.begin(), epoch.end());
        const int64_t acrossWindows = (1 << 20) - 5;
        QVERIFY(std::ranges::equal(SampleOrder(split, 1).rows(2, acrossWindows, acrossWindows + 10),
                                   std::span(rows).subspan(acrossWindows, 10)));
        std::set<int32_t> runs;
        for (const int32_t row : std::span(rows).first(100)) runs.insert(row / split.run);
        QCOMPARE_GT(runs.size(), size_t{60});
        std::ranges::sort(rows);
        QVERIFY(rows == allRows(300 * split.run));
    }
};

}  // namespace espalier::test

ESPALIER_TEST(SparseTest)
#include "sparse_test.moc"
