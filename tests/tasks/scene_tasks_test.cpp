// Masks, boxes and restored pictures, from their folders to their files, and the joining of tiles.
#include "core/base/random.h"
#include "core/data/new_project.h"
#include "core/model/tiling.h"
#include "core/pretrained/start.h"
#include "core/project/network/lowering.h"
#include "core/tasks/scene_figures.h"
#include "tests/support/data_support.h"
#include "tests/support/discs.h"
#include "tests/support/runs.h"
#include "tests/support/shell.h"

namespace espalier::test {

class SceneTasksTest : public QObject {
    Q_OBJECT
private slots:

    void aTaskDoesItsWholeJob_data() {
        QTest::addColumn<QString>("name");
        for (const std::string& name : taskNames()) {
            if (findTask(name)->targetCells() == TargetCells::Annotations)
                QTest::newRow(name.c_str()) << name.c_str();
        }
    }

    void aTaskDoesItsWholeJob() {
        QFETCH(QString, name);
        const Task* task = findTask(name.toStdString());
        const Shell shell;
        writeDiscs(shell, "set", 30, task);
        const auto run = [&](const QString& arguments) {
            const CommandResult outcome = shell.run(arguments);
            if (outcome.status != 0) throw Error("{}: {}", arguments.toStdString(), outcome.error);
            return outcome.out;
        };
        QCOMPARE(
            Json::parse(run(task == &restorationTask() ? "new set -o s.espalier --json --task restoration"
                                                       : "new set -o s.espalier --json"))
                .at("task"),
            task->name());
        run("train s.espalier -o run --set training.epochs=10");
        const Json scores = Json::parse(run("evaluate run --json"));
        if (task == &restorationTask()) {
            QCOMPARE_LT(scores.at("rmse").get<double>(), scores.at("unchanged").at("rmse").get<double>() / 2);
        } else {
            QCOMPARE_GT(scores.at(task->metrics().front().name).get<double>(), 0.95);
        }
        const std::string table = task == &segmentationTask() ? "areas.csv"
                                  : task == &detectionTask()  ? "boxes.csv"
                                                              : "pictures.csv";
        run("predict run set/images -o out");
        const std::string predicted = bytesOf(shell / "out" / table);
        QCOMPARE(std::ranges::count(predicted, '\n'), task == &detectionTask() ? 61 : 31);
        for (const QString ending : {"onnx", "safetensors", "h5", "py", "c", "html"})
            run("export run --force -o model." + ending);
        for (const QString ending : {"onnx", "safetensors", "h5"}) {
            run("predict model." + ending + " set/images --force -o out");
            QCOMPARE(bytesOf(shell / "out" / table), predicted);
        }
        VERIFY_SOUND(shell.refuses("predict run set/images -o out", {"holds files already"}));
        VERIFY_SOUND(shell.refuses("predict run set/images --force -o set/images", {"belongs to the data"}));
        VERIFY_SOUND(shell.refuses("predict run set/images -o out.npy", {"folder"}));
        if (task != &detectionTask()) return;
        run("threshold run 0.999");
        QCOMPARE(std::ranges::count(run("predict run set/images"), '\n'), 1);
        QCOMPARE(Json::parse(run("evaluate run --json")).at("map50"), scores.at("map50"));
        run("threshold run");
        QCOMPARE(run("predict run set/images"), predicted);
    }

    void aRunOnCropsResumesToTheSameBits() {
        const Scratch scratch;
        DataSpec spec = dataAt(writeDiscs(scratch, "set", 8, &segmentationTask(), {96, 96}));
        spec.settings = {{"scale", 1.0}, {"size", Integers{32, 32}}};
        Project project = suggestProject(spec, loadDataset(spec));
        project.training.settings["epochs"] = 3;
        project.training.settings["draws"] = 4;
        train(project, scratch / "whole");
        train(project, scratch / "broken", 4);
        resume(scratch / "broken");
        VERIFY_SOUND(differenceBetween(scratch / "whole", scratch / "broken"));
    }

    void tilesJoinWithoutSeams() {
        RandomSequence random(1);
        for (int trial = 0; trial < 30; ++trial) {
            const Size2d size{1 + random.below(70), 1 + random.below(70)},
                tile{4 + random.below(20), 4 + random.below(20)};
            std::vector<float> planes(2 * size[0] * size[1]);
            for (float& value : planes) value = static_cast<float>(random.uniform());
            // A network that gives its input back.
            const Tiling tiling{withLanes(rowsOfPlanes(planes, size), 2), tile, 0,
                                [&](int64_t count, const FillTile& fill, const TakeTile& take) {
                                    std::vector<float> values(2 * tile[0] * tile[1]);
                                    for (int32_t index = 0; index < count; ++index) {
                                        fill(index, values);
                                        take(index, values);
                                    }
                                }};
            const std::vector<float> joined = planesOf(withLanes(blendedTiles(tiling, 2), 2));
            QVERIFY(std::ranges::equal(joined, planes,
                                       [](float one, float other) { return std::abs(one - other) < 1e-5F; }));
        }
    }

    void patchesAreCountedThroughCorners() {
        const ClassMask mask{{4, 5}, {1, 0, 1, 0, 1, 1, 0, 1, 0, 0, 0, 1, 0, 0, 1, 0, 0, 0, 0, 1}};
        const std::vector<ClassExtent> extents = extentsOf(mask, 2);
        QCOMPARE(extents[1].area, 8);
        QCOMPARE(extents[1].objects, 3);
        QCOMPARE(extents[0].objects, 1);
    }

    void eachBodyWithDetailTakesADecoder() {
        const Scratch scratch;
        for (const Task* task : {&segmentationTask(), &detectionTask()}) {
            const DataSpec pictures = dataAt(writeDiscs(scratch, task->name(), 4, task, {100, 148}));
            for (const PretrainedNetwork& network : pretrainedCatalogue()) {
                if (network.readsText()) continue;
                const DataSpec spec = dataForPretrained(network, pictures);
                const Dataset dataset = loadDataset(spec);
                if (network.type == "dinov2_small") {
                    VERIFY_ERROR(PretrainedStart{network}.projectFor(spec, dataset), "no fine detail");
                    continue;
                }
                const LoweredNetwork lowered =
                    lowerNetwork(PretrainedStart{network}.projectFor(spec, dataset), dataset.binding.schema,
                                 Mode::Training);
                QVERIFY(firstError(lowered.problems) == nullptr);
                QCOMPARE(withoutBatch(lowered.head().output.shape()), dataset.binding.schema.target.shape);
            }
        }
    }
};

}  // namespace espalier::test

ESPALIER_TEST(SceneTasksTest)
#include "scene_tasks_test.moc"
