// Folders and tables of pictures as people have them. tests/interop compares the resizing with Pillow's.
#include <QBuffer>
#include <QImage>
#include <QtEndian>
#include <set>

#include "core/data/images/picture.h"
#include "core/train/trainer.h"
#include "tests/support/data_support.h"

namespace espalier::test {
namespace {

namespace fs = std::filesystem;

QByteArray fileOf(const QImage& image, const char* format) {
    QBuffer buffer;
    image.save(&buffer, format, 100);
    return buffer.data();
}

QImage filled(QImage::Format format, const QColor& colour, int side = 16) {
    QImage image(side, side, QImage::Format_RGBA64);
    image.fill(colour);
    return image.convertToFormat(format);
}

std::vector<int> levelsOf(const QByteArray& file, const Shape& shape) {
    std::vector<int> levels;
    for (const uint16_t level : decodePicture(file, shape)) levels.push_back(qRound(level / 257.0));
    return levels;
}

std::set<std::string> filesIn(const Dataset& dataset, const Rows& rows) {
    std::set<std::string> files;
    for (const int32_t row : rows) files.emplace(dataset.samples.ids.front()[row]);
    return files;
}

/// Large enough to go through the cache.
void enlarge(DataSpec& spec) { spec.settings["size"] = 512; }

std::vector<Path> cacheFiles(const Scratch& scratch) {
    return {fs::directory_iterator(scratch / "cache/espalier/pictures"), {}};
}

}  // namespace

class PicturesTest : public QObject {
    Q_OBJECT
private slots:
    void everyFormatAndDepthGivesTheSameLevels() {
        const QColor orange(200, 100, 50);
        for (const char* format : {"png", "tiff", "bmp", "webp"}) {
            for (const auto depth : {QImage::Format_RGB32, QImage::Format_Indexed8, QImage::Format_RGBX64})
                QCOMPARE(levelsOf(fileOf(filled(QImage::Format_RGB32, orange).convertToFormat(depth), format),
                                  {3, 1, 1}),
                         (std::vector{200, 100, 50}));
        }
        QCOMPARE_LE(
            std::abs(levelsOf(fileOf(filled(QImage::Format_RGB32, orange, 300), "jpeg"), {3, 1, 1})[0] - 200),
            2);
        QCOMPARE(levelsOf(fileOf(filled(QImage::Format_RGB32, orange), "png"), {1, 1, 1}), std::vector{124});
        QCOMPARE(levelsOf(fileOf(filled(QImage::Format_Grayscale8, {77, 77, 77}), "png"), {3, 1, 1}),
                 (std::vector{77, 77, 77}));
    }

    void transparencyGoesOverWhite() {
        QCOMPARE(levelsOf(fileOf(filled(QImage::Format_ARGB32, {255, 0, 0, 0}), "png"), {3, 1, 1}),
                 (std::vector{255, 255, 255}));
        QCOMPARE(levelsOf(fileOf(filled(QImage::Format_ARGB32, {0, 0, 0, 51}), "png"), {1, 1, 1}),
                 std::vector{204});
    }

    void sixteenBitsAreKept() {
        QImage ramp(1000, 1, QImage::Format_Grayscale16);
        std::vector<uint16_t> levels(1000);
        std::iota(levels.begin(), levels.end(), 0);
        std::ranges::copy(levels, reinterpret_cast<uint16_t*>(ramp.bits()));
        for (const char* format : {"png", "tiff"})
            QCOMPARE(decodePicture(fileOf(ramp, format), {1, 1, 1000}), levels);
    }

    void exifRotationIsApplied() {
        QImage stored = filled(QImage::Format_RGB32, Qt::black, 64);
        for (int pixel = 0; pixel < 64 * 32; ++pixel)
            stored.setPixel(pixel % 32, pixel / 32, qRgb(255, 255, 255));
        // Orientation 6: the stored left side is the top.
        const QByteArray exif = QByteArray::fromHex(
            "ffe1 0022 457869660000 4d4d002a00000008 0001 0112 0003 00000001 00060000 00000000");
        const std::vector<int> levels = levelsOf(fileOf(stored, "jpeg").insert(2, exif), {1, 2, 2});
        QVERIFY(levels[0] > 200 && levels[1] > 200 && levels[2] < 55 && levels[3] < 55);
    }

    void litterIsNeitherClassNorSample() {
        const Scratch scratch;
        const Path folder = writePictures(scratch, "set/wrapper", 20).parent_path();
        const std::string picture = bytesOf(folder / "wrapper/dark/0.png");
        for (const std::string name : {".DS_Store", "dark/._0.png", "__MACOSX/dark/0.png",
                                       ".ipynb_checkpoints/0.png", "dark/Thumbs.db"})
            scratch.write("set/wrapper/" + name, picture);
        fs::rename(folder / "wrapper/dark/1.png", folder / "wrapper/dark/1.PNG");
        fs::create_directory_symlink(folder, folder / "wrapper/dark/loop");
        const Dataset dataset = loadAt(folder);
        QCOMPARE(dataset.summary.samples, 40);
        QCOMPARE(dataset.binding.schema.target.classes, (Names{"dark", "light"}));
        QCOMPARE(dataset.binding.schema.inputs[0].shape, (Shape{3, 8, 12}));
        QCOMPARE(problemsOf(dataset), "");
    }

    void unreadableFilesAreNamedAndLeftOut() {
        const Scratch scratch;
        const Path folder = writePictures(scratch, "set", 20);
        const std::string jpeg = fileOf(filled(QImage::Format_RGB32, Qt::red, 200), "jpeg").toStdString();
        std::string huge = fileOf(filled(QImage::Format_RGB32, Qt::red), "bmp").toStdString();
        for (const int place : {18, 22}) qToLittleEndian<int32_t>(12'000, &huge[place]);
        scratch.write("set/dark/cut.jpg", jpeg.substr(0, jpeg.size() - 100));
        scratch.write("set/dark/empty.png", "");
        scratch.write("set/dark/huge.bmp", huge);
        scratch.write("set/dark/phone.heic", "x");
        const Dataset dataset = loadAt(folder);
        QCOMPARE(dataset.summary.leftOut, 3);
        VERIFY_SOUND(lacks(problemsOf(dataset), {R"("dark/cut.jpg" (it is cut off)", "empty.png",
                                                 "limit is 120 million", "phone.heic"}));
        scratch.write("set/dark/" + replaced(std::string(20, 'x'), "x", "x/") + "0.png", "");
        VERIFY_ERROR(loadAt(folder), "nested deeper");
    }

    void followsTheFoldersOwnSplitAndAuditsIt() {
        const Scratch scratch;
        writePictures(scratch, "set/Train", 20);
        writePictures(scratch, "set/test", 3, 2);
        fs::remove_all(scratch / "set/test/dark");
        // The same picture in another format.
        QImage((scratch / "set/Train/light/4.png").c_str())
            .save((scratch / "set/test/light/copy.bmp").c_str());
        const Dataset dataset = loadAt(scratch / "set");
        QCOMPARE(filesIn(dataset, dataset.testRows()).size(), 4);
        for (const int32_t row : dataset.testRows())
            QCOMPARE(sampleOf(dataset.samples, row, "target")[0], 1.F);
        QCOMPARE(dataset.binding.split.validation.size(), 6);
        VERIFY_SOUND(
            lacks(dataset.summary.cautions().at(0), {R"("test/light/copy.bmp" is "Train/light/4.png")"}));
        QVERIFY(loadAt(scratch / "set", [](DataSpec& spec) { spec.exclude = {"test/light/copy.bmp"}; })
                    .summary.cautions()
                    .empty());
        writePictures(scratch, "set/val", 2, 3);
        QCOMPARE(loadAt(scratch / "set").binding.split.training.size(), 40);
    }

    void partsOfASplitNeverBecomeClasses() {
        const Scratch scratch;
        writePictures(scratch, "set/seg_train/seg_train", 20);
        writePictures(scratch, "set/seg_test/seg_test", 3, 2);
        const Dataset dataset = loadAt(scratch / "set");
        QCOMPARE(dataset.binding.schema.target.classes, (Names{"dark", "light"}));
        QCOMPARE(dataset.testRows().size(), 6);
        const Path flat = writePictures(scratch, "flat", 10);
        fs::rename(flat / "dark", flat / "train");
        fs::rename(flat / "light", flat / "test");
        VERIFY_ERROR(loadAt(flat), "parts of a split");
    }

    void copiesAndGroupsStayOnOneSide() {
        const Scratch scratch;
        const Path folder = writePictures(scratch, "set", 20);
        for (int number = 0; number < 20; ++number)
            fs::copy(folder / fmt::format("dark/{}.png", number),
                     folder / fmt::format("dark/copy {}.png", number));
        const Dataset copied = loadAt(folder);
        const std::set training = filesIn(copied, copied.binding.split.training);
        const Dataset grouped = loadAt(folder, [](DataSpec& spec) { spec.group = R"((\d+)\.png)"; });
        const std::set together = filesIn(grouped, grouped.binding.split.training);
        for (int number = 0; number < 20; ++number) {
            QCOMPARE(training.contains(fmt::format("dark/copy {}.png", number)),
                     training.contains(fmt::format("dark/{}.png", number)));
            QCOMPARE(together.contains(fmt::format("light/{}.png", number)),
                     together.contains(fmt::format("dark/{}.png", number)));
        }
        VERIFY_ERROR(loadAt(folder, [](DataSpec& spec) { spec.group = "copy"; }), "matches nothing",
                     "dark/0.png");
    }

    void numberedFoldersAreClassesInNaturalOrder() {
        const Scratch scratch;
        const Path folder = writePictures(scratch, "set", 10);
        fs::rename(folder / "dark", folder / "10");
        fs::rename(folder / "light", folder / "2");
        QCOMPARE(loadAt(folder).binding.schema.target.classes, (Names{"2", "10"}));
    }

    void aTableCanNameThePictures() {
        const Scratch scratch;
        writePictures(scratch, "set/files", 20);
        std::string table = "patient_id,image,weight\n";
        for (int row = 0; row < 20; ++row)
            table += fmt::format("P{0},dark\\{1}.png,{1}.5\nP{0},light/{1}.png,7{1}\n", row / 2, row);
        const Dataset dataset = loadAt(scratch.write("set/weights.csv", table + "P9,gone.png,3\n"));
        QVERIFY(dataset.binding.schema.inputs[0].resized && !dataset.binding.schema.target.isClass());
        QCOMPARE(dataset.summary.leftOut, 1);
        QCOMPARE(dataset.binding.split.training.size() % 4, 0);
        VERIFY_SOUND(lacks(problemsOf(dataset), {"gone.png", "no such file", R"(same "patient_id")"}));
    }

    void theCacheNoticesChangesAndStaysWithinItsBound() {
        const Scratch scratch;
        qputenv("XDG_CACHE_HOME", (scratch / "cache").c_str());
        const Path folder = writePictures(scratch, "set", 22);
        const Dataset first = loadAt(folder, enlarge);
        QCOMPARE(cacheFiles(scratch).size(), 1);
        const Dataset again = loadAt(folder, enlarge);
        QVERIFY(again.binding.fingerprint == first.binding.fingerprint &&
                sampleOf(again.samples, 5) == sampleOf(first.samples, 5));

        const auto modified = fs::last_write_time(folder / "dark/0.png");
        scratch.write("set/dark/0.png", bytesOf(folder / "light/3.png"));
        fs::last_write_time(folder / "dark/0.png", modified);
        const Dataset changed = loadAt(folder, enlarge);
        QVERIFY(sampleOf(changed.samples, 0) == sampleOf(first.samples, 25) &&
                sampleOf(changed.samples, 5) == sampleOf(first.samples, 5));
        QVERIFY(sampleOf(first.samples, 0) != sampleOf(changed.samples, 0));
        VERIFY_ERROR(reloadDataset(dataAt(folder), first.binding), "has changed");

        const std::vector before = cacheFiles(scratch);
        const auto limitedTo = [](double gigabytes) {
            return [=](DataSpec& spec) { spec.settings = {{"size", 512}, {"cache_gb", gigabytes}}; };
        };
        loadAt(writePictures(scratch, "other", 22), limitedTo(0.1));
        QVERIFY(cacheFiles(scratch).size() == 1 && cacheFiles(scratch) != before);
        VERIFY_ERROR(loadAt(folder, limitedTo(0.01)), "data.cache_gb");
    }

    void eachAugmentationDoesWhatItSays() {
        const std::vector<float> picture{1, 2, 3, 4, 5, 6, 7, 8, 9};
        const auto outcomes = [&](const SettingValues& settings) {
            std::set<std::vector<float>> seen;
            Augmentation augmentation({.augment = settings}, {1, 3, 3});
            for (uint64_t key = 0; key < 200; ++key) {
                std::vector<float> varied = picture;
                augmentation.apply(varied, key);
                seen.insert(varied);
            }
            return seen;
        };
        QCOMPARE(outcomes({{"flip", "horizontal"}}), (std::set{picture, {3, 2, 1, 6, 5, 4, 9, 8, 7}}));
        QCOMPARE(outcomes({{"shift", 0.34}}).size(), 9);
        QVERIFY(outcomes({{"shift", 0.34}}).contains({1, 1, 2, 4, 4, 5, 7, 7, 8}));
        QVERIFY(outcomes({{"cut_out", 0.6}}).contains({5, 5, 3, 5, 5, 6, 7, 8, 9}));
        for (const std::vector<float>& varied : outcomes({{"brightness", 0.2}}))
            QVERIFY(std::abs(varied[0] - 1) <= 0.2F && qFuzzyCompare(varied[8], 9 * varied[0]));
        // A ramp stays a ramp, so its slope shows the angle.
        for (const std::vector<float>& varied : outcomes({{"rotate", 20.0}})) {
            const double turned = std::atan2(varied[7] - varied[1], varied[5] - varied[3]) - std::atan2(3, 1);
            QVERIFY(varied[4] == 5 && std::abs(turned) < 0.35);
        }
    }

    void augmentationIsSeededAndTouchesTrainingOnly() {
        const Scratch scratch;
        const DataSpec spec = dataAt(writePictures(scratch, "set", 20));
        const Dataset dataset = loadDataset(spec);
        const auto afterAStep = [&](double brightness, double rate) {
            Project project = suggestProject(spec, dataset);
            project.data.augment = {{"brightness", brightness}};
            project.training.settings["learning_rate"] = rate;
            Stepper stepper(project, dataset.forTraining(), Device{"cpu"}.open());
            stepper.take(0);
            return std::pair(stepper.snapshot().totals.at("loss"), stepper.validate().loss);
        };
        QVERIFY(afterAStep(0.5, 0.01) == afterAStep(0.5, 0.01));
        QVERIFY(afterAStep(0.5, 0).first != afterAStep(0, 0).first &&
                afterAStep(0.5, 0).second == afterAStep(0, 0).second);
    }
};

}  // namespace espalier::test

QTEST_GUILESS_MAIN(espalier::test::PicturesTest)
#include "pictures_test.moc"
