// Folders of IDX files, whole and damaged.
#include "core/data/new_project.h"
#include "tests/support/support.h"

namespace espalier::test {
namespace {

constexpr const char* kImages = "stripes/train-images-idx3-ubyte";
constexpr const char* kLabels = "stripes/train-labels-idx1-ubyte";

Dataset loadWith(const std::string& name, const std::function<std::string(std::string)>& damage) {
    const Scratch scratch;
    const Path folder = writeStripes(scratch);
    scratch.write(name, damage(bytesOf(scratch / name)));
    return loadDataset(dataAt(folder));
}

}  // namespace

class ImagesTest : public QObject {
    Q_OBJECT
private slots:
    void keepsBytesAndUsesItsOwnTestPair() {
        const Scratch scratch;
        const Dataset stripes = loadDataset(dataAt(writeStripes(scratch)));
        QCOMPARE(stripes.binding.schema.inputs[0].shape, (Shape{1, 8, 8}));
        QCOMPARE(std::get<Field::Pixels>(stripes.samples.fields[0].values)->size(), 90 * 64);
        QCOMPARE(stripes.binding.split.training.size() + stripes.binding.split.validation.size(), 90);
        QCOMPARE(stripes.testRows().size(), 30);
    }

    void readsGzippedFilesInAnyLetterCase() {
        const Scratch scratch;
        const DataSpec spec = dataAt(writeStripes(scratch));
        const uint64_t plain = loadDataset(spec).binding.fingerprint;
        scratch.write("stripes/TRAIN-IMAGES.IDX3-UBYTE.GZ", gzipped(bytesOf(scratch / kImages)));
        scratch.write("stripes/._train-images-idx3-ubyte", "litter");
        std::filesystem::remove(scratch / kImages);
        QCOMPARE(loadDataset(spec).binding.fingerprint, plain);
    }

    void namesWhatIsWrong() {
        using Bytes = const std::string&;
        VERIFY_ERROR(loadWith(kImages, [](Bytes whole) { return whole.substr(0, 1000); }), "train-images",
                     "cut off");
        VERIFY_ERROR(loadWith(kImages, [](Bytes whole) { return gzipped(whole).substr(0, 1000); }),
                     "cut off");
        VERIFY_ERROR(loadWith(kImages, [](Bytes whole) { return whole + "more"; }), "longer than its header");
        VERIFY_ERROR(loadWith(kImages, [](Bytes) { return ""; }), "empty");
        VERIFY_ERROR(loadWith(kImages, [](Bytes) { return "<html>Not found</html>"; }), "not an IDX file");
        VERIFY_ERROR(loadWith(kImages, [](Bytes) { return idxBytes({2'000'000'000, 60'000, 60'000}, ""); }),
                     "GB of memory");
        VERIFY_ERROR(loadWith(kLabels, [](Bytes) { return idxBytes({2}, "\1\2"); }), "90 images", "2 labels");
        VERIFY_ERROR(loadWith("stripes/t10k-labels-idx1-ubyte",
                              [](Bytes) { return idxBytes({30}, std::string(30, 7)); }),
                     R"(no class "7")");
        const Scratch scratch;
        VERIFY_ERROR(loadDataset(dataAt(scratch / "")), "no IDX images");
    }
};

}  // namespace espalier::test

ESPALIER_TEST(ImagesTest)
#include "images_test.moc"
