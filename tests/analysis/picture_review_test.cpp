// Labels, copies, strays, unfamiliar pictures and activation maps.
#include "core/analysis/activation_maps.h"
#include "core/analysis/feature_map.h"
#include "core/analysis/matrices.h"
#include "core/analysis/whitening.h"
#include "core/base/random.h"
#include "core/data/new_project.h"
#include "core/train/picture_study.h"
#include "core/train/trainer.h"
#include "tests/support/data_support.h"
#include "tests/support/made_up_hub.h"
#include "tests/support/runs.h"
#include "tests/support/shell.h"

namespace espalier::test {

class PictureReviewTest : public QObject {
    Q_OBJECT
private slots:
    void aLabelInTheProjectReplacesTheFolders() {
        const Scratch scratch;
        DataSpec spec = dataAt(writeScenes(scratch, "set", 10));
        spec.labels = {{"blue/3.png", "red"}, {"blue/4.png", "new"}, {"gone.png", "red"}};
        const Dataset dataset = loadDataset(spec);
        const Names& classes = dataset.binding.schema.target.classes;
        for (const auto& [row, label] : {std::pair{2, "blue"}, {3, "red"}, {4, "new"}})
            QCOMPARE(classes[static_cast<size_t>(sampleOf(dataset.samples, row, kTargetField).front())],
                     label);
        VERIFY_SOUND(lacks(problemsOf(dataset), {"no longer there", "gone.png"}));

        spec = dataAt(writeStripes(scratch));
        spec.labels = {{"0", "7"}};
        QVERIFY(loadDataset(spec).binding.schema.target.classes == (Names{"0", "1", "2", "7"}));
    }

    void swappedLabelsComeFirstAndAFlatFolderGetsSuggestions() {
        const Scratch scratch;
        writeScenes(scratch, "set", 40);
        QCOMPARE(
            runCommand(
                scratch,
                "new set -o p.espalier --set data.labels.red/5.png=blue --set data.labels.green/9.png=red")
                .status,
            0);
        QCOMPARE(runCommand(scratch, "train p.espalier -o run --set training.epochs=3").status, 0);
        const Json ranked = runCommand(scratch, "labels p.espalier --run run --json").json()["pictures"];
        QVERIFY((std::set<std::string>{ranked[0]["file"], ranked[1]["file"]}) ==
                (std::set<std::string>{"red/5.png", "green/9.png"}));

        writeScenes(scratch, "flat", 20, true);
        scratch.write(
            "flat.espalier",
            R"({"format": "espalier-project", "version": 2, "network": [], "data": {"kind": "images", "path": "flat"}})");
        QString labels;
        for (const char* name : {"red", "green", "blue"}) {
            for (const char* number : {"0", "1", "2"})
                labels += QString(" --set data.labels.%1-%2.png=%1").arg(name, number);
        }
        int right = 0;
        for (const Json all = runCommand(scratch, "labels flat.espalier --json" + labels).json();
             const Json& picture : all["pictures"])
            right += picture["file"].get<std::string>().starts_with(picture["suggestion"].get<std::string>())
                         ? 1
                         : 0;
        QCOMPARE_GE(right, 40);
    }

    void anOpinionIsThatOfAFitWithoutThePicture() {
        const Array features{{6, 1}, {-0.9F, 0.2F, 0.4F, 0.8F, -0.1F, 1.1F}};
        const Rows labels{0, 0, 1, 1, 1, 1};
        const std::vector<LabelOpinion> opinions = opinionsOn(features, labels);
        for (int left = 0; left < 6; ++left) {
            // A line through the others, with a penalty of 1, in which each class has half of the weight.
            double n = 0, x = 0, y = 0, xx = 0, xy = 0;
            for (int row = 0; row < 6; ++row) {
                const double weight = row == left        ? 0
                                      : labels[row] == 0 ? 1.5
                                                         : 0.75,
                             value = features.values[row];
                n += weight;
                x += weight * value;
                y += weight * labels[row];
                xx += weight * value * value;
                xy += weight * value * labels[row];
            }
            const double score =
                y / n + (features.values[left] - x / n) * (xy - x * y / n) / (xx - x * x / n + 1);
            const double second = 1 / (1 + std::exp(8 * (1 - 2 * score)));
            QCOMPARE_LT(std::abs(opinions[left].chanceOfLabel - (labels[left] == 1 ? second : 1 - second)),
                        1e-4);
        }
    }

    void theMapKeepsClustersApartAndFindsAStray() {
        Array features =
            initialValue("x", {.shape = {121, 300}, .initializer = {Initializer::Kind::Normal, 0.03}}, 1);
        for (int64_t row = 0; row < 121; ++row) rowOf(features, row)[row / 40] += 1;
        subtractFromRows(features, columnMeansOf(features));
        const FeatureMap map = mapOf(principalComponents(features, 32));
        QCOMPARE(map.straysFirst().front(), 120);
        for (int32_t row = 0; row < 120; ++row) {
            const auto distanceOf = [&](int32_t other) {
                return other == row ? HUGE_VAL
                                    : std::hypot(map.points[row][0] - map.points[other][0],
                                                 map.points[row][1] - map.points[other][1]);
            };
            QCOMPARE(std::ranges::min(allRows(120), {}, distanceOf) / 40, row / 40);
        }
    }

    void aClassWithFewLabelsIsStillSuggested() {
        RandomSequence random(1);
        Array features{{200, 16}};
        for (int row = 0; row < 200; ++row) {
            for (int axis = 0; axis < 16; ++axis)
                features.values.push_back(
                    static_cast<float>(0.2 * random.normal() + (axis == row / 100 ? 0.5 : 0)));
        }
        Rows labels(200, -1);
        std::fill_n(labels.begin(), 60, 0);
        std::fill_n(labels.begin() + 100, 4, 1);
        const std::vector<LabelOpinion> opinions = opinionsOn(features, labels);
        QCOMPARE_GT(std::ranges::count(std::span(opinions).subspan(104), 1, &LabelOpinion::suggestion), 60);
    }

    void aNumberIsStandardisedThoughThePixelsAreNot() {
        const Scratch scratch;
        writeScenes(scratch, "set", 30);
        std::string table = "file,level\n";
        for (int number = 0; number < 30; ++number)
            table += fmt::format("set/red/{}.png,{}\n", number, 1000 + 10.5 * number);
        DataSpec spec = dataAt(scratch.write("levels.csv", table));
        spec.settings["scaling"] = "none";
        const Dataset dataset = loadDataset(spec);
        for (int32_t row = 0; row < 30; ++row)
            QCOMPARE_LT(std::abs(sampleOf(dataset.samples, row, kTargetField).front()), 3);
    }

    void resizedAndResavedCopiesStayOnOneSide() {
        const Scratch scratch;
        const Path set = writeScenes(scratch, "set", 30);
        for (int number = 0; number < 30; ++number) {
            const Path original = set / fmt::format("red/{}.png", number);
            QImage(original.c_str())
                .scaled(130, 130, Qt::IgnoreAspectRatio, Qt::SmoothTransformation)
                .save(Path(original).replace_extension(".jpg").c_str(), nullptr, 70);
        }
        const Dataset dataset = loadAt(set);
        // They sort as 0.jpg, 0.png, 1.jpg and so on, after the 60 others.
        for (int32_t row = 0; row < dataset.samples.count; ++row)
            QCOMPARE(dataset.samples.groups[row], row < 60 ? row : row / 2 * 2);

        std::filesystem::create_directories(scratch / "test/red");
        std::filesystem::rename(set / "red/0.jpg", scratch / "test/red/copy.jpg");
        const Names cautions =
            loadAt(set, [&](DataSpec& spec) { spec.testPath = scratch / "test"; }).summary.cautions();
        VERIFY_SOUND(lacks(cautions.at(0), {"copy.jpg", "red/0.png"}));
    }

    void picturesOfOneSceneAreNoCopies() {
        const Scratch scratch;
        for (int number = 0; number < 40; ++number) {
            QImage board = sceneOf(0, 1);
            board.setPixel(number, 20, qRgb(0, 0, 0));
            const Path file =
                scratch / fmt::format("set/{}/{}.png", number % 2 == 0 ? "sound" : "faulty", number);
            std::filesystem::create_directories(file.parent_path());
            board.save(file.c_str());
        }
        QVERIFY(loadAt(scratch / "set").samples.groups.empty());
    }

    void aPictureUnlikeAnyInTrainingIsUnfamiliar() {
        const Scratch scratch;
        writeScenes(scratch, "set", 80);
        writeScenes(scratch, "more", 40);
        writePictures(scratch, "noise", 10);
        for (const char* command :
             {"new set -o p.espalier", "train p.espalier -o run --set training.epochs=3",
              "export run -o m.onnx"})
            QCOMPARE(runCommand(scratch, command).status, 0);
        const auto flagged = [&](const QString& command) {
            return QString::fromStdString(runCommand(scratch, command).out).count(",1\n");
        };
        VERIFY_SOUND(lacks(runCommand(scratch, "predict run more").out, {"p_red,unfamiliar\n"}));
        QCOMPARE_LE(flagged("predict run more"), 6);
        QCOMPARE(flagged("predict run noise"), 20);
        QCOMPARE(flagged("predict m.onnx noise"), 20);
    }

    void anActivationMapIsEachCellsPartOfTheLead() {
        const Scratch scratch;
        Project project =
            projectOf({}, R"({"name": "c", "type": "conv2d", "filters": 6}, {"name": "act", "type": "relu"},
        {"name": "pool", "type": "global_avg_pool2d"}, {"name": "out", "type": "dense", "units": "auto", "bias": false},
        {"name": "loss", "type": "softmax_cross_entropy"})");
        project.data = dataAt(writeScenes(scratch, "set", 5));
        train(project, scratch / "run");
        const Checkpoint run = loadCheckpoint(scratch / "run/best.h5");
        const Samples sample = copyOf(datasetOf(run).samples, {4});
        const Array map = activationMaps(run.model, sample, {0}, {}).front();
        const std::vector<float> cells = predict(run.model, sample, {}, "act").values,
                                 scores = predict(run.model, sample, {}, "out").values,
                                 &weights = run.model.weights.at("out.weight").values;
        QVERIFY(map.shape == (Shape{38, 46}));
        const size_t top = std::ranges::max_element(scores) - scores.begin(), area = map.values.size();
        for (size_t cell = 0; cell < area; ++cell) {
            double part = 0;
            for (size_t channel = 0; channel < 6; ++channel)
                part += cells[channel * area + cell] *
                        (weights[top * 6 + channel] -
                         (weights[channel] + weights[6 + channel] + weights[12 + channel]) / 3);
            QCOMPARE_LT(std::abs(part - map.values[cell] * static_cast<double>(area)), 1e-4);
        }

        QCOMPARE(runCommand(scratch, "explain run --rows set -o maps").status, 0);
        QCOMPARE(QImage((scratch / "maps/red_2.png").c_str()).size(), QSize(48, 40));
    }

    void whiteningAndIdentityStartAsTheySay() {
        const Scratch scratch;
        Project project = projectOf(
            {},
            R"({"name": "white", "type": "conv2d", "filters": 8, "kernel": 2, "bias": false, "initializer": "whitening", "frozen": true},
        {"name": "same", "type": "conv2d", "filters": 8, "padding": "same", "initializer": "identity"},
        {"name": "flat", "type": "flatten"}, {"name": "out", "type": "dense", "units": "auto"},
        {"name": "loss", "type": "softmax_cross_entropy"})");
        project.data = dataAt(writeStripes(scratch, 300));
        train(project, scratch / "run", 0);
        const Checkpoint run = loadCheckpoint(scratch / "run/last.h5");
        const Samples samples = datasetOf(run).samples;
        const std::vector<float> white = predict(run.model, samples, {}, "white").values,
                                 same = predict(run.model, samples, {}, "same").values;
        for (size_t index = 0; index < white.size(); ++index)
            QCOMPARE_LT(std::abs(white[index] - same[index]), 1e-5);
        constexpr size_t kArea = 49;
        for (size_t pair = 0; pair < 64; ++pair) {
            const size_t one = pair / 8, other = pair % 8;
            double product = 0;
            for (size_t cell = 0; cell < samples.count * kArea; ++cell)
                product += white[(cell / kArea * 8 + one) * kArea + cell % kArea] *
                           white[(cell / kArea * 8 + other) * kArea + cell % kArea];
            QCOMPARE_LT(std::abs(product / samples.count / kArea - (one == other           ? 1
                                                                    : one / 2 == other / 2 ? -1
                                                                                           : 0)),
                        0.06);
        }
    }

    void mirroredViewsAverageTheScores() {
        const Scratch scratch;
        Project project = stripesProject(scratch, R"({"epochs": 1, "mirrored_views": true})");
        train(project, scratch / "run");
        const Checkpoint run = loadCheckpoint(scratch / "run/best.h5");
        Model plain = run.model;
        plain.project.training.settings.erase("mirrored_views");
        Samples sample = copyOf(datasetOf(run).samples, {4});
        const std::vector<float> both = predict(run.model, sample, {}, "out").values,
                                 own = predict(plain, sample, {}, "out").values;
        auto& pixels = std::get<Field::Reals>(sample.field(kMainInput).values);
        for (auto row = pixels.begin(); row != pixels.end(); row += 8) std::reverse(row, row + 8);
        const std::vector<float> mirrored = predict(plain, sample, {}, "out").values;
        QVERIFY(own != mirrored);
        for (size_t index = 0; index < own.size(); ++index)
            QCOMPARE_LT(std::abs(both[index] - (own[index] + mirrored[index]) / 2), 1e-5);
    }

    void aCropStaysInsideThePicture() {
        const Augmentation crop({.augment = {{"crop", 0.5}}}, {"x", {1, 40, 40}});
        double least = 1;
        for (uint64_t key = 0; key < 50; ++key) {
            std::vector<float> ramp(1600);
            for (size_t cell = 0; cell < ramp.size(); ++cell) ramp[cell] = static_cast<float>(cell % 40);
            crop.apply(ramp, key);
            // An edge that was repeated would flatten the ramp.
            const double slope = ramp[20] - ramp[19];
            QCOMPARE_LT(std::abs(ramp[38] - ramp[1] - 37 * slope), 1e-3);
            least = std::min(least, slope);
        }
        QVERIFY(least >= 0.5 && least < 0.6);
    }
};

}  // namespace espalier::test

ESPALIER_TEST(PictureReviewTest)
#include "picture_review_test.moc"
