// Folders and tables of pictures as people have them. tests/interop compares the resizing with Pillow's.
#include <QBuffer>
#include <QImage>
#include <QtEndian>
#include <fstream>
#include <set>

#include "core/data/images/cache_folder.h"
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
    for (const float value : decodePicture(file, shape).values) levels.push_back(qRound(value * 255));
    return levels;
}

std::set<std::string> fileNamesIn(const Dataset& dataset, const Rows& rows) {
    std::set<std::string> files;
    for (const int32_t row : rows) files.emplace(dataset.samples.ids.front()[row]);
    return files;
}

/// Twenty pictures and their masks, under names with {} for the number.
Path writePairs(const Scratch& scratch, const std::string& folder, const std::string& picture,
                const std::string& mask) {
    const Path sources = writePictures(scratch, "sources", 20);
    for (int number = 0; number < 20; ++number) {
        const auto save = [&](const QImage& image, const std::string& name) {
            const Path path = scratch / folder / replaced(name, "{}", std::to_string(number));
            fs::create_directories(path.parent_path());
            image.save(path.c_str());
        };
        QImage shape = filled(QImage::Format_Grayscale8, Qt::black).copy(0, 0, 12, 8);
        std::fill_n(shape.scanLine(number % 8), 6, 255);
        save(QImage((sources / fmt::format("light/{}.png", number)).c_str()), picture);
        save(shape, mask);
    }
    return scratch / folder;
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
            QVERIFY(std::ranges::equal(decodePicture(fileOf(ramp, format), {1, 1, 1000}).values, levels, {},
                                       [](float value) { return qRound(value * kFullLevel); }));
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

    void aBmpMayRunFromTheTop() {
        QImage stored = filled(QImage::Format_RGB32, Qt::black, 2);
        stored.setPixel(0, 0, qRgb(255, 255, 255));
        QByteArray file = fileOf(stored, "bmp");
        qToLittleEndian<int32_t>(-2, file.data() + 22);
        QCOMPARE(levelsOf(file, {1, 2, 2}), (std::vector{0, 0, 255, 0}));
        const Scratch scratch;
        QCOMPARE(seenSizeOf(scratch.write("a.bmp", file.toStdString())), (Size2d{2, 2}));
    }

    void namesNeedNotBeUtf8() {
        const Scratch scratch;
        fs::rename(writePictures(scratch, "set", 22), scratch / "s\xe9t");
        const Path folder = scratch / "s\xe9t";
        fs::rename(folder / "dark/0.png", folder / "dark/\xfc.png");
        fs::rename(folder / "dark", folder / "caf\xe8");
        fs::rename(folder / "light", folder / "caf\xe9");
        qputenv("XDG_CACHE_HOME", (scratch / "c\xe4sh").c_str());
        const Dataset dataset = loadAt(folder, enlarge);
        QCOMPARE(dataset.summary.leftOut, 0);
        QCOMPARE(dataset.binding.schema.target.classes, (Names{R"(caf\xE8)", R"(caf\xE9)"}));
        QVERIFY(!fs::is_empty(scratch / "c\xe4sh/espalier/pictures"));
        fs::remove_all(scratch / "");  // Qt cannot.
    }

    void masksAreNeverAClass() {
        const Scratch scratch;
        int set = 0;
        const auto load = [&](const char* picture, const char* mask) {
            return loadAt(writePairs(scratch, std::to_string(++set), picture, mask));
        };
        for (const auto& [picture, mask] : {std::pair{"images/{}.jpg", "masks/{}.png"},

                                            {"train/Images/{}.png", "train/labels/{}.png"},
                                            {"JPEGImages/{}.jpg", "SegmentationClass/{}.png"},
                                            {"cells/{}.png", "ground_truth/{}.png"},
                                            {"benign/b ({}).png", "benign/b ({})_mask.png"},
                                            {"{}.png", "{}_mask.png"},
                                            {"cells/{}.bmp", "cells/{}.png"}})
            QCOMPARE(load(picture, mask).binding.schema.task().name(), "segmentation");
        VERIFY_ERROR(load("images/a{}.png", "masks/b{}.png"), "No picture has a mask", "masks/b0.png");
        for (const auto& [picture, mask] :
             {std::pair{"no_mask/{}.png", "mask/{}.png"}, {"label_0/{}.png", "label_1/{}.png"}})
            QCOMPARE(load(picture, mask).summary.samples, 40);
        fs::rename(scratch / "sources/dark", scratch / "sources/mask");
        for (int number = 0; number < 20; ++number) {
            const Path light = scratch / fmt::format("sources/light/{}.png", number);
            QImage(light.c_str()).save(Path(light).replace_extension(".bmp").c_str());
        }
        QCOMPARE(loadAt(scratch / "sources").summary.samples, 60);

        std::string table = "image,truth\n";
        for (int row = 0; row < 20; ++row) table += fmt::format("images/{0}.jpg,masks/{0}.png\n", row);
        QCOMPARE(loadAt(scratch.write("1/pairs.csv", table)).binding.schema.task().name(), "segmentation");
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
        for (const int index : {18, 22}) qToLittleEndian<int32_t>(12'000, &huge[index]);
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
        QCOMPARE(fileNamesIn(dataset, dataset.testRows()).size(), 4);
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
        const std::set training = fileNamesIn(copied, copied.binding.split.training);
        const Dataset grouped = loadAt(folder, [](DataSpec& spec) { spec.group = R"((\d+)\.png)"; });
        const std::set together = fileNamesIn(grouped, grouped.binding.split.training);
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
        QVERIFY(dataset.binding.schema.inputs[0].as<ImageInput>().resized &&
                dataset.binding.schema.target.task == &regressionTask());
        QCOMPARE(dataset.summary.leftOut, 1);
        QCOMPARE(dataset.binding.split.training.size() % 4, 0);
        VERIFY_SOUND(lacks(problemsOf(dataset), {"gone.png", "no such file", R"(same "patient_id")"}));
    }

    void aTableMayLeaveOutTheEndings() {
        const Scratch scratch;
        const Path folder = writePictures(scratch, "set", 20);
        const auto table = [&](const std::string& name, const std::string& header,
                               const std::string& prefix) {
            std::string text = header + ",kind\n";
            for (int row = 0; row < 20; ++row)
                text += fmt::format("{}{},{}\n", prefix, row, row % 2 == 0 ? "even" : "odd");
            return scratch.write("set/" + name, text);
        };
        const Dataset expected = loadAt(folder);
        QCOMPARE(sampleOf(loadAt(table("a.csv", "name", "light/")).samples, 3),
                 sampleOf(expected.samples, 23));
        VERIFY_ERROR(loadAt(table("a.csv", "image", "")), "dark/0.png", "light/0.png", "Write the folder");
        fs::rename(folder / "dark", folder / "train_images");
        QCOMPARE(sampleOf(loadAt(table("train.csv", "id", "")).samples, 3), sampleOf(expected.samples, 3));
        QCOMPARE(dataAt(table("a.csv", "weight", "")).kind, "table");
    }

    void damageInTheCacheIsMended() {
        const Scratch scratch;
        qputenv("XDG_CACHE_HOME", (scratch / "cache").c_str());
        const Path folder = writePictures(scratch, "set", 22);
        const Dataset first = loadAt(folder, enlarge);
        const std::vector<float> expected = sampleOf(first.samples, 0);
        const Path file = cacheFiles(scratch).front();
        const auto damage = [&](int offset) { std::fstream(file).seekp(offset) << "damage"; };
        damage(5000);
        QVERIFY(sampleOf(first.samples, 0) == expected);
        damage(9000);
        QVERIFY(sampleOf(loadAt(folder, enlarge).samples, 0) == expected);
        damage(10);
        const Path leftover = scratch.write("cache/espalier/pictures/0123.pixels.AbCdEf", "half");
        const NewCacheFile stillWritten(file.parent_path() / "4567.pixels");
        const Dataset again = loadAt(folder, enlarge);
        QCOMPARE(again.binding.fingerprint, first.binding.fingerprint);
        QVERIFY(!fs::exists(leftover) && cacheFiles(scratch).size() == 2);
        fs::resize_file(file, 100);
        QVERIFY(sampleOf(again.samples, 0) == expected);
        scratch.write("set/dark/1.png", bytesOf(folder / "light/1.png"));
        VERIFY_ERROR(sampleOf(again.samples, 1), "1.png", "has changed");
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
        VERIFY_ERROR(reloadDataset(dataAt(folder), first.binding, IfChanged::Refuse), "has changed");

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
            const Augmentation augmentation({.augment = settings}, {"x", {1, 3, 3}});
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
            Stepper stepper(project, dataset.forTraining(), Device{DeviceType::Cpu}.open());
            stepper.take(0);
            return std::pair(stepper.snapshot().totals.at("loss"), stepper.validate().loss);
        };
        QVERIFY(afterAStep(0.5, 0.01) == afterAStep(0.5, 0.01));
        QVERIFY(afterAStep(0.5, 0).first != afterAStep(0, 0).first &&
                afterAStep(0.5, 0).second == afterAStep(0, 0).second);
    }
};

}  // namespace espalier::test

ESPALIER_TEST(PicturesTest)
#include "pictures_test.moc"
