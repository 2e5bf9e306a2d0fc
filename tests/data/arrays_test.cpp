// NumPy's files, written here byte by byte. tests/interop reads those of NumPy and h5py in every type.
#include "core/base/random.h"
#include "core/model/prediction_files.h"
#include "tests/support/data_support.h"

namespace espalier::test {
namespace {

constexpr int64_t kSamples = 40;

Array randomValues(Shape shape, uint64_t seed = 1) {
    RandomSequence random(seed);
    Array array{withBatch(std::move(shape))};
    array.shape[0] = kSamples;
    for (int64_t index = 0; index < elementCount(array.shape); ++index)
        array.values.push_back(static_cast<float>(random.normal()));
    return array;
}

std::string labels() {
    Array array{{kSamples}};
    for (int row = 0; row < kSamples; ++row) array.values.push_back(static_cast<float>(row % 2));
    return npyBytes(array);
}

Dataset loadNpz(const std::map<std::string, std::string>& arrays, const Adjust& adjust = {}) {
    const Scratch scratch;
    return loadAt(scratch.write("data.npz", zipped(arrays)), adjust);
}

}  // namespace

class ArraysTest : public QObject {
    Q_OBJECT
private slots:
    void findsTheInputAndTheTarget() {
        const std::string x = npyBytes(randomValues({3}));
        const std::string expected = encoded(loadNpz({{"x.npy", x}, {"y.npy", labels()}}));
        QCOMPARE(encoded(loadNpz({{"Features.npy", x}, {"y.npy", labels()}, {"notes.npy", labels()}})),
                 expected);
        QCOMPARE(loadNpz({{"arr_0.npy", labels()}, {"arr_1.npy", x}}).summary.input, "arr_1");
        const std::map<std::string, std::string> three{{"a.npy", x}, {"b.npy", x}, {"y.npy", labels()}};
        VERIFY_ERROR(loadNpz(three), R"("a", "b" and "y")", "--input");
        QCOMPARE(encoded(loadNpz(three, [](DataSpec& spec) { spec.input = "b"; })), expected);

        const Scratch scratch;
        QCOMPARE(loadAt(scratch.write("x.npy", x)).summary.targets, Names{"3"});
        scratch.write("y.npy", labels());
        QCOMPARE(encoded(loadAt(scratch / "x.npy")), expected);
        QCOMPARE(encoded(loadAt(scratch / "")), expected);
    }

    void followsItsOwnSplit() {
        const Dataset dataset = loadNpz({{"x_train.npy", npyBytes(randomValues({3}))},
                                         {"y_train.npy", labels()},
                                         {"x_test.npy", npyBytes(randomValues({3}, 2))},
                                         {"y_test.npy", labels()}});
        QCOMPARE(dataset.summary.samples, 2 * kSamples);
        QVERIFY(std::ssize(dataset.testRows()) == kSamples && dataset.testRows().front() == kSamples);
    }

    void putsTheChannelsFirst() {
        const Array last = randomValues({5, 6, 2});
        const std::map<std::string, std::string> arrays{{"x.npy", npyBytes(last)}, {"y.npy", labels()}};
        const Dataset dataset = loadNpz(arrays);
        QCOMPARE(dataset.binding.schema.inputs[0].shape, (Shape{2, 5, 6}));
        QCOMPARE(sampleOf(dataset.samples, 1)[30 + 2 * 6 + 3], last.values[60 + (2 * 6 + 3) * 2 + 1]);
        QCOMPARE(loadNpz(arrays, [](DataSpec& spec) { spec.settings["channels"] = "first"; })
                     .binding.schema.inputs[0]
                     .shape,
                 (Shape{5, 6, 2}));
        QCOMPARE(loadNpz({{"x.npy", npyBytes(randomValues({8, 8}))}, {"y.npy", labels()}})
                     .binding.schema.inputs[0]
                     .shape,
                 (Shape{1, 8, 8}));
    }

    void scalesEachChannelAndFillsGaps() {
        Array waves = randomValues({2, 20});
        for (size_t index = 0; index < waves.values.size(); ++index)
            waves.values[index] = waves.values[index] * (index / 20 % 2 == 0 ? 1e3F : 1e-3F) + 1;
        waves.values[0] = std::nanf("");
        const Dataset dataset = loadNpz({{"x.npy", npyBytes(waves)}, {"y.npy", labels()}});
        const Array inputs = inputsOf(dataset.binding.schema, dataset.samples);
        QVERIFY(inputs.values[0] == 0);
        QVERIFY(std::abs(inputs.values[1] - randomValues({2, 20}).values[1]) < 0.3 &&
                std::abs(inputs.values[21] - randomValues({2, 20}).values[21]) < 0.3);
    }

    void readsAnotherFileForAModel() {
        const Scratch scratch;
        const DataSpec spec = dataAt(
            scratch.write("data.npz", zipped({{"x.npy", npyBytes(randomValues({3}))}, {"y.npy", labels()}})));
        const Dataset dataset = loadDataset(spec);
        const auto read = [&](const Array& inputs) {
            return loadSamples(spelledOut(spec, dataset), dataset.binding.schema,
                               scratch.write("x.npy", npyBytes(inputs)), false);
        };
        scratch.write("y.npy", "an earlier prediction");
        QCOMPARE(sampleOf(read(randomValues({3})), 7), sampleOf(dataset.samples, 7));
        VERIFY_ERROR(read(randomValues({4})), "rows of 4 values");
    }

    void bytesAreNotTakenForSmallNumbers() {
        const Scratch scratch;
        Array levels = randomValues({6, 6});
        for (float& level : levels.values) level = std::abs(level) / 4;
        const Schema schema = loadNpz({{"x.npy", npyBytes(levels)}, {"y.npy", labels()}}).binding.schema;
        const std::string header = replaced(npyBytes({{1, 6, 6}, {}}), "<f4", "|u1");
        const Path bytes = scratch.write("x.npy", header + std::string(36, 'z'));
        VERIFY_ERROR(loadSamples({.kind = "arrays"}, schema, bytes, false), "holds bytes");
    }

    void masksAreZerosAndOnesInAnyType() {
        const Scratch scratch;
        Array masks = randomValues({6, 6});
        std::string bytes;
        for (float& value : masks.values) bytes += static_cast<char>(value = value > 0 ? 1 : 0);
        const auto stored = [&](const char* type) {
            return replaced(npyBytes({masks.shape, {}}), "<f4", type) + bytes;
        };
        const Dataset floats = loadNpz({{"x.npy", npyBytes(masks)}, {"y.npy", labels()}});
        for (const char* type : {"|b1", "|u1"})
            QCOMPARE(encoded(loadNpz({{"x.npy", stored(type)}, {"y.npy", labels()}})), encoded(floats));

        const auto brightest = [&](const std::string& array, double mean, double deviation) {
            ImageInput image;
            image.mean = mean;
            image.deviation = deviation;
            const Schema schema{{{kMainInput, {1, 6, 6}, image}}};
            return std::ranges::max(
                sampleOf(loadSamples({.kind = "arrays"}, schema, scratch.write("x.npy", array), false), 0));
        };
        QCOMPARE(brightest(stored("|b1"), 0.5, 0.3), 1.F);
        QCOMPARE(brightest(stored("|u1"), 0.5, 0.3), 1.F / 255);
        // A stored model that learnt masks as levels.
        QCOMPARE(brightest(stored("|b1"), 0.002, 0.002), 1.F / 255);
        QCOMPARE(brightest(npyBytes(masks), 0.002, 0.002), 1.F / 255);
    }

    void namesWhatIsWrong() {
        const std::string x = npyBytes(randomValues({3}));
        const auto with = [](const std::string& inputs) {
            return loadNpz({{"x.npy", inputs}, {"y.npy", labels()}});
        };
        VERIFY_ERROR(with(x.substr(0, 200)), R"(the array "x")", "cut off");
        VERIFY_ERROR(with(x + "more"), "longer than its header");
        VERIFY_ERROR(with(replaced(x, "<f4'", "|O' ")), "Python objects");
        VERIFY_ERROR(with(replaced(x, "(40, 3,)", "(3, 40,)")), "first axis");
        VERIFY_ERROR(with(replaced(x, "(40, 3,), }            ", "(2000000000, 99999,), }")),
                     "the limit is 64 GB");
        VERIFY_ERROR(with("text"), "no NumPy array");
    }
};

}  // namespace espalier::test

ESPALIER_TEST(ArraysTest)
#include "arrays_test.moc"
