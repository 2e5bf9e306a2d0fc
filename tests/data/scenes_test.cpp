// Masks and boxes as people save them, and what is said of those that are wrong.
#include "core/data/scenes/scenes.h"

#include "core/data/scenes/box_formats.h"
#include "core/data/scenes/class_lists.h"
#include "core/data/scenes/drawn_annotations.h"
#include "core/data/scenes/mask_file.h"
#include "core/model/prediction_files.h"
#include "core/samples/augmentation.h"
#include "tests/support/data_support.h"
#include "tests/support/discs.h"

namespace espalier::test {

class ScenesTest : public QObject {
    Q_OBJECT
private slots:

    void everySpellingOfAMaskGivesTheSameClasses_data() {
        QTest::addColumn<QString>("spelling");
        for (const char* spelling :
             {"numbers", "levels", "colours", "palette", "sixteen bits", "smoothed", "jpeg", "slips"})
            QTest::newRow(spelling) << spelling;
    }

    void everySpellingOfAMaskGivesTheSameClasses() {
        QFETCH(QString, spelling);
        const Scratch scratch;
        const Size2d size{96, 144};
        const Path folder = writeDiscs(scratch, "set", 12, nullptr, size);
        for (int number = 0; number < 12; ++number) {
            const Discs discs(number, size);
            QImage mask = discs.maskOf(
                spelling == "numbers"   ? std::array{qRgb(0, 0, 0), qRgb(1, 1, 1), qRgb(2, 2, 2)}
                : spelling == "colours" ? std::array{qRgb(0, 0, 0), qRgb(0, 200, 0), qRgb(220, 0, 40)}
                                        : kGreyLevels);
            if (spelling == "palette")
                mask = QImage::fromData(QByteArray::fromStdString(maskPng(discs.mask, paletteCoding(3))));
            if (spelling == "sixteen bits") mask.convertTo(QImage::Format_Grayscale16);
            if (spelling == "smoothed")
                mask = mask.scaled(mask.size() * 4)
                           .scaled(mask.size() * 3, {}, Qt::SmoothTransformation)
                           .copy(QRect({1, 1}, mask.size() * 3))
                           .scaled(mask.size(), {}, Qt::SmoothTransformation);
            for (int pixel = 0; spelling == "slips" && number == 3 && pixel < 12; ++pixel)
                mask.setPixel(pixel % 6, pixel / 6, qRgb(9, 9, 9));
            saveImage(mask, folder / fmt::format("masks/{}.{}", number, spelling == "jpeg" ? "jpg" : "png"),
                      90);
        }
        const Dataset dataset = loadAt(folder);
        QCOMPARE(dataset.binding.schema.target.width(), 3);
        const ClassMask read = dataset.samples.scenes->mask(3), drawn = Discs(3, size).mask;
        const int wrong = std::inner_product(read.classes.begin(), read.classes.end(), drawn.classes.begin(),
                                             0, std::plus(), std::not_equal_to());
        QCOMPARE_LE(wrong, spelling == "smoothed" ? 500 : spelling == "jpeg" ? 20 : 0);
    }

    void aValueBesideClassNumbersIsIgnored() {
        const Scratch scratch;
        const Path folder = writeDiscs(scratch, "set", 6, nullptr);
        for (int number = 0; number < 6; ++number)
            saveImage(Discs(number).maskOf({qRgb(0, 0, 0), qRgb(1, 1, 1), qRgb(255, 255, 255)}),
                      folder / fmt::format("labels/{}.png", number));
        const Dataset dataset = loadAt(folder);
        QCOMPARE(dataset.binding.schema.target.classNames(), Names({"0", "1"}));
        QCOMPARE(std::ranges::count(sampleOf(dataset.samples, 0, kTargetField), -1),
                 std::ranges::count(Discs(0).mask.classes, 2));
        QCOMPARE(loadAt(folder, [](DataSpec& spec) { spec.settings["ignore"] = "none"; })
                     .binding.schema.target.width(),
                 3);
    }

    void twoClassesMayBeSpeltEitherWay() {
        const Scratch scratch;
        const auto write = [&](const std::string& name, const std::function<QRgb(int)>& object,
                               QRgb ground = qRgb(0, 0, 0)) {
            const Path folder = writeDiscs(scratch, name, 6, nullptr);
            for (int number = 0; number < 6; ++number) {
                QImage mask = Discs(number).maskOf({ground, object(number), ground});
                mask.reinterpretAsFormat(QImage::Format_ARGB32);
                saveImage(mask, folder / fmt::format("masks/{}.png", number));
            }
            return folder;
        };
        const Path mixed =
            write("mixed", [](int number) { return number == 2 ? qRgb(1, 1, 1) : qRgb(255, 255, 255); });
        const Dataset dataset = loadAt(mixed);
        QCOMPARE(dataset.binding.schema.target.classNames(), Names({"0", "255"}));
        VERIFY_SOUND(lacks(problemsOf(dataset), {"masks/2.png"}));
        for (const Path& other : {mixed, write("ones", [](int) { return qRgb(1, 1, 1); }),
                                  write("clear", [](int) { return qRgb(0, 0, 0); }, 0)})
            QCOMPARE(loadSamples(dataAt(mixed), dataset.binding.schema, other, true).scenes->mask(2),
                     renumbered(Discs(2).mask, {0, 1, 0}));
    }

    void masksTakeTheirNamesFromAList() {
        for (const auto& [file, text] :
             {std::pair{"classes.txt", "a\nb\nc\n"},
              {"_classes.csv", "Pixel Value, Class\r\n0, a\r\n128, b\r\n255, c"},
              {"labelmap.txt",
               "# label:color_rgb:parts:actions\nc:255,255,255::\na:0,0,0::\nb:128,128,128::\n"}}) {
            const Scratch scratch;
            const Path folder = writeDiscs(scratch, "set", 3, &segmentationTask());
            scratch.write(std::string("set/") + file, text);
            QCOMPARE(loadAt(folder).binding.schema.target.classNames(), Names({"a", "b", "c"}));
        }
    }

    void noPictureIsSilentlyLeftOutOfAPrediction() {
        const Scratch scratch;
        const Path folder = writeDiscs(scratch, "set", 3, &segmentationTask());
        for (const char* name : {"a.png", "a_mask.png", "solder_mask.png", "gt_3.png"})
            saveImage(Discs(1).picture, scratch / "new" / name);
        const Samples samples =
            loadSamples(dataAt(folder), loadAt(folder).binding.schema, scratch / "new", false);
        QCOMPARE(samples.count, 3);
        VERIFY_SOUND(lacks(samples.notes.at(0).message, {"a_mask.png"}));
    }

    void aTargetKeepsItsOwnChannels() {
        const Scratch scratch;
        for (int number = 0; number < 4; ++number) {
            saveImage(Discs(number).picture, scratch / fmt::format("set/before/{}.png", number));
            saveImage(Discs(number).clean.convertToFormat(QImage::Format_Grayscale16),
                      scratch / fmt::format("set/after/{}.png", number));
        }
        const Dataset dataset = loadAt(scratch / "set", [](DataSpec& spec) {
            spec.settings = {{"task", "restoration"}, {"colour", "rgb"}};
        });
        QCOMPARE(dataset.binding.schema.target.width(), 1);
        QCOMPARE(dataset.binding.schema.target.scene.value().bits, 16);
    }

    void faultyMasksAreNamedAndTheRestTrains() {
        const Scratch scratch;
        const Path folder = writeDiscs(scratch, "set", 20, &segmentationTask());
        saveImage(Discs(1, {48, 96}).maskOf(kGreyLevels), folder / "masks/1.png");
        std::filesystem::rename(folder / "masks/2.png", folder / "masks/stray.png");
        scratch.write("set/masks/3.png", "no picture");
        const Dataset dataset = loadAt(folder);
        VERIFY_SOUND(lacks(problemsOf(dataset),
                           {"another size than its picture: \"masks/1.png\"", "no mask: \"images/2.png\"",
                            "masks/stray.png", "cannot be read: \"masks/3.png\""}));
        QCOMPARE(dataset.samples.labelledRows().size(), 17);
        const Path other = writeDiscs(scratch, "other", 3, &segmentationTask());
        saveImage(Discs(1).maskOf({qRgb(0, 0, 0), qRgb(64, 64, 64), qRgb(255, 255, 255)}),
                  other / "masks/1.png");
        const Samples samples = loadSamples(dataAt(folder), dataset.binding.schema, other, true);
        QCOMPARE(samples.labelledRows(), Rows({0, 2}));
        VERIFY_SOUND(lacks(samples.notes.front().message, {"masks/1.png", "64"}));
    }

    void masksMoveWithTheirPictures_data() {
        QTest::addColumn<bool>("isTiled");
        QTest::newRow("whole") << false;
        QTest::newRow("crops") << true;
    }

    void masksMoveWithTheirPictures() {
        QFETCH(bool, isTiled);
        const Scratch scratch;
        const Path folder = writeDiscs(scratch, "set", 3, &segmentationTask(), {96, 144});
        const Dataset dataset = loadAt(folder, [&](DataSpec& spec) {
            if (isTiled) spec.settings = {{"scale", 1.0}, {"size", Integers{48, 48}}};
        });
        const InputSchema& input = dataset.binding.schema.inputs.front();
        const Augmentation augmentation(
            {.augment = {{"flip", "both"}, {"rotate", 30.0}, {"zoom", 0.3}, {"shift", 0.2}}}, input);
        std::vector<float> picture(elementCount(input.shape)), target(picture.size() / 3);
        for (uint64_t key = 0; key < 10; ++key) {
            dataset.samples.crop(1, augmentation.changeFor(key), key, picture, target);
            size_t wrong = 0;
            for (size_t pixel = 0; pixel < target.size(); ++pixel) {
                const float red = picture[pixel] - picture[2 * target.size() + pixel];
                const float seen = red > 0.27F ? 1 : red < -0.29F ? 2 : 0;
                wrong += target[pixel] >= 0 && target[pixel] != seen ? 1 : 0;
            }
            QCOMPARE_LT(wrong, target.size() / 50);
            QCOMPARE_GT(std::ranges::count(target, 1) + std::ranges::count(target, 2), 50);
        }
    }

    void aFarLargerPictureIsAWiderView() {
        const Scratch scratch;
        const auto seenAt = [&](const std::string& folder, int64_t step) {
            for (int number = 0; number < 5; ++number) {
                const Discs discs(number, {48 + step * number, 48 + step * number});
                saveImage(discs.picture, scratch / folder / fmt::format("images/{}.png", number));
                saveImage(discs.maskOf(kGreyLevels), scratch / folder / fmt::format("masks/{}.png", number));
            }
            const Dataset dataset = loadAt(scratch / folder);
            return dataset.samples.scenes->schema.framing.workingSize({2000, 2000},
                                                                      dataset.samples.scenes->tile())[0];
        };
        QCOMPARE(seenAt("alike", 2), 2000);
        QCOMPARE(seenAt("varied", 20), 88);
        saveImage(Discs(1, {1440, 48}).picture, scratch / "large.png");
        const Samples samples =
            loadSamples(dataAt(scratch / "varied"), loadAt(scratch / "varied").binding.schema,
                        scratch / "large.png", false);
        VERIFY_SOUND(lacks(samples.notes.at(0).message, {"Shrunk", "large.png"}));
    }

    void faultyBoxesAreNamedAndTheRestTrains() {
        const Scratch scratch;
        const Path folder = writeDiscs(scratch, "set", 8, nullptr);
        scratch.write("set/classes.txt", "disc\nsquare\n");
        const Names second{"1 0.7 0.5 0.2 0.2", "1 0.7 0.5 0 0.2", "1 1.5 0.5 0.2 0.2", "7 0.7 0.5 0.2 0.2",
                           "1 30 20 8 8"};
        for (size_t number = 0; number < second.size(); ++number)
            scratch.write(fmt::format("set/labels/{}.txt", number),
                          "0 0.3 0.5 0.25 0.25\r\n" + second[number]);
        scratch.write("set/labels/5.txt", "");
        std::string crowd;
        for (int box = 0; box <= kMostBoxesInAPicture; ++box) crowd += "0 0.5 0.5 0.1 0.1\n";
        scratch.write("set/labels/6.txt", crowd);
        const Dataset dataset = loadAt(folder);
        VERIFY_SOUND(lacks(problemsOf(dataset),
                           {"no area is passed over: \"images/1.png\"",
                            "outside its picture is passed over: \"images/2.png\"",
                            "unknown class is passed over: \"images/3.png\" (7)", "labels/4.txt",
                            "10,000 boxes: \"images/6.png\"", "no annotation: \"images/7.png\""}));
        QCOMPARE(dataset.samples.labelledRows(), Rows({0, 1, 2, 3, 5}));
        QVERIFY(dataset.samples.scenes->boxes[5].empty());
    }

    void listsOfClassesAreRead() {
        const Names expected{"red cell", "white"};
        for (const char* text :
             {"nc: 2\nnames: ['red cell', \"white\"]\n", "names:\n  - red cell # first\n  - white\nnc: 2\n",
              "names:\n  1: white\n  0: red cell\n"})
            QCOMPARE(parseClassList(text, true), expected);
        QCOMPARE(parseClassList("\xef\xbb\xbfred cell\r\nwhite\r\n\r\n", false), expected);
        VERIFY_ERROR(parseVoc("<!DOCTYPE a [<!ENTITY b 'c'>]><annotation/>"), "document type");
        VERIFY_ERROR(parseCoco("{\"images\": ["), "JSON");
    }

    void drawnMasksComeFirstAndTheDataIsUntouched() {
        const Scratch scratch;
        const Path folder = writeDiscs(scratch, "set", 4, &segmentationTask());
        const std::string before = bytesOf(folder / "masks/1.png");
        DrawnAnnotations(scratch / "drawn").saveMask("images/1.png", Discs(9).mask, {"0", "128", "dust"});
        const Dataset dataset = loadAt(folder, [&](DataSpec& spec) { spec.annotations = scratch / "drawn"; });
        QCOMPARE(dataset.binding.schema.target.classNames(), Names({"0", "128", "255", "dust"}));
        QCOMPARE(dataset.samples.scenes->mask(1), renumbered(Discs(9).mask, {0, 1, 3}));
        QCOMPARE(dataset.samples.scenes->mask(2), Discs(2).mask);
        QCOMPARE(bytesOf(folder / "masks/1.png"), before);
    }

    void arraysOfMasksAndOfPicturesAreToldApart() {
        const Scratch scratch;
        Array pictures{{20, 48, 48}}, masks = pictures;
        for (int number = 0; number < 20; ++number) {
            const Discs discs(number);
            masks.values.insert(masks.values.end(), discs.mask.classes.begin(), discs.mask.classes.end());
            for (int pixel = 0; pixel < 48 * 48; ++pixel)
                pictures.values.push_back(discs.picture.pixelColor(pixel % 48, pixel / 48).redF());
        }
        const auto taskWith = [&](const Array& targets) {
            return loadAt(scratch.write("set.npz", zipped({{"images.npy", npyBytes(pictures)},
                                                           {"y.npy", npyBytes(targets)}})))
                .binding.schema.task()
                .name();
        };
        QCOMPARE(taskWith(masks), "segmentation");
        QCOMPARE(taskWith(pictures), "restoration");
    }
};

}  // namespace espalier::test

ESPALIER_TEST(ScenesTest)
#include "scenes_test.moc"
