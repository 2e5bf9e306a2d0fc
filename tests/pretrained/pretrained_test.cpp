// A pretrained start, with made-up weights and a local server.
#include "core/data/io/files.h"
#include "core/data/new_project.h"
#include "core/model/precomputed.h"
#include "core/pretrained/download.h"
#include "core/pretrained/start.h"
#include "core/project/network/frozen_prefix.h"
#include "core/sweep/brief_run.h"
#include "core/train/trainer.h"
#include "tests/support/made_up_hub.h"
#include "tests/support/runs.h"
#include "tests/support/shell.h"

namespace espalier::test {
namespace {

Project tinyProject(const Scratch& scratch) {
    const PretrainedStart start{pretrainedNetwork("tiny")};
    download(start.network, {});
    const DataSpec data = dataForPretrained(start.network, dataAt(writeScenes(scratch, "set", 20)));
    Project project = start.projectFor(data, loadDataset(data));
    project.training.settings["epochs"] = 12;
    return project;
}

}  // namespace

class PretrainedTest : public QObject {
    Q_OBJECT
private slots:
    void eachBuiltInNetworkIsSoundAndFrozen() {
        for (const auto& [name, parameters] : {std::pair{"mobilenetv3_small", 1'517'856},
                                               {"efficientnet_b0", 4'007'548},
                                               {"resnet18", 11'176'512},
                                               {"dinov2_small", 21'628'800}}) {
            const PretrainedNetwork network = pretrainedNetwork(name);
            const Schema schema = standInSchema(network);
            const Project project = pretrainedProject(network, {.kind = "images"}, {schema, 100});
            const LoweredNetwork lowered = lowerNetwork(project, schema, Mode::Training);
            const Integers trainable = lowered.trainableParameters();
            QVERIFY(lowered.problems.empty());
            QCOMPARE(lowered.parameters() - std::reduce(trainable.begin(), trainable.end()), parameters);
            QVERIFY(frozenPrefixOf(project, schema).value().outputs == Names{"features"});
        }
    }

    void aCutOrWrongDownloadIsNeverUsed() {
        const Scratch scratch;
        MadeUpHub hub(scratch);
        const PretrainedNetwork tiny = pretrainedNetwork("tiny");
        for (const auto& [serves, reason] : {std::pair{MadeUpHub::Serves::CutOff, "cut off"},
                                             {MadeUpHub::Serves::Altered, "not the published file"},
                                             {MadeUpHub::Serves::NotFound, "404"}}) {
            hub.serves = serves;
            VERIFY_ERROR(download(tiny, {}), reason, addressOf(tiny), cachedFileOf(tiny).string());
            QVERIFY(!std::filesystem::exists(cachedFileOf(tiny)));
        }
        hub.serves = MadeUpHub::Serves::Nothing;
        // Qt may repeat a request whose connection closes, so counts are taken afresh.
        int before = hub.requests;
        VERIFY_ERROR(download(tiny,
                              [&](double) {
                                  if (hub.requests > before) throw Error("cancelled");
                              }),
                     "cancelled");

        hub.serves = MadeUpHub::Serves::Whole;
        download(tiny, {});
        before = hub.requests;
        download(tiny, {});
        QCOMPARE(hub.requests, before);
        QVERIFY(isDownloaded(tiny));
        scratch.write(".cache/espalier/pretrained/tiny/model.safetensors",
                      MadeUpHub::fileOf(MadeUpHub::tensors(2)));
        VERIFY_ERROR(requireDownloaded(tiny), "not the published ones");
        scratch.write(".cache/espalier/pretrained/tiny/model.safetensors",
                      MadeUpHub::fileOf(MadeUpHub::tensors()));
        QVERIFY(isDownloaded(tiny));
    }

    void onlyAnOptionThatNamesItDownloads() {
        const Scratch scratch;
        const MadeUpHub hub(scratch);
        writeScenes(scratch, "set", 20);
        for (const char* command : {"pretrained", "new set -o plain.espalier"})
            QCOMPARE(runCommand(scratch, command).status, 0);
        QCOMPARE(hub.requests, 0);
        VERIFY_SOUND(
            lacks(runCommand(scratch, "new set --pretrained tiny -o p.espalier").error, {"Licence: CC0"}));
        QCOMPARE(runCommand(scratch, "pretrained --json").json()["pretrained"].back()["downloaded"], true);
        std::filesystem::remove_all(scratch / ".cache");
        const int before = hub.requests;
        VERIFY_SOUND(
            lacks(runCommand(scratch, "train p.espalier -o run").error, {"espalier-cli pretrained tiny"}));
        QCOMPARE(hub.requests, before);
    }

    void aFileIsRecognisedByItsTensors() {
        const Scratch scratch;
        const MadeUpHub hub(scratch);
        const auto startFrom = [&](const NamedArrays& tensors) {
            return pretrainedStartFrom(scratch.write("w.safetensors", MadeUpHub::fileOf(tensors)));
        };
        NamedArrays deeper = MadeUpHub::tensors(), narrower = deeper;
        deeper["stage.2.conv.weight"] = deeper.at("stage.1.conv.weight");
        narrower["stem.weight"].shape = {8, 6, 3, 3};
        QVERIFY(!startFrom(deeper) && !startFrom(narrower));

        const PretrainedStart own = startFrom(MadeUpHub::tensors(2)).value();
        QVERIFY(own.file == scratch / "w.safetensors" && !isDownloaded(own.network));
        const DataSpec data = dataForPretrained(own.network, dataAt(writeScenes(scratch, "set", 10)));
        const Dataset dataset = loadDataset(data);
        QVERIFY(startOf(own.projectFor(data, dataset), dataset).weights.at("wide.weight") ==
                MadeUpHub::tensors(2).at("wide.kernel"));

        QVERIFY(startFrom(MadeUpHub::tensors()).value().file.empty() && isDownloaded(own.network));
        QCOMPARE(hub.requests, 0);
    }

    void precomputedOutputsTrainAsTheWholeNetworkDoes() {
        const Scratch scratch;
        const MadeUpHub hub(scratch);
        Project project = tinyProject(scratch);
        project.training.settings.insert({{"members", 2}, {"mirrored_views", true}});
        const Dataset dataset = loadDataset(project.data);
        const NamedArrays start = startOf(project, dataset).weights;
        const TrainingFeed feed(project, dataset.forTraining(),
                                frozenWeightsOf(project, dataset.binding.schema, start), {});
        QVERIFY(feed.data().schema.precomputed == Names{"features"});
        Numbers losses;
        for (const TrainingData& data : {feed.data(), dataset.forTraining()}) {
            Stepper stepper(project, data, Device().cpu().open());
            stepper.startFrom(start);
            for (int step = 0; step < 10; ++step) stepper.take(step);
            losses.push_back(stepper.validate().loss);
        }
        QCOMPARE_LT(losses[0], 1);
        QCOMPARE_LT(std::abs(losses[0] - losses[1]), 1e-4);
    }

    void thePrefixEndsWhereTrainingCouldChangeIt() {
        const auto endOf = [](const std::string& middle) {
            const Project project = projectOf(
                {},
                R"({"name": "a", "type": "conv2d", "filters": 64, "kernel": 9, "frozen": true}, )" + middle +
                    R"(, {"name": "pool", "type": "global_avg_pool2d"}, {"name": "out", "type": "dense", "units": "auto"}, {"name": "loss", "type": "softmax_cross_entropy"})");
            return frozenPrefixOf(project, schemaFor({3, 12, 12})).value_or(FrozenPrefix()).outputs;
        };
        QVERIFY(endOf(R"({"name": "b", "type": "batch_norm", "frozen": true})") == Names{"pool"});
        for (const char* layer : {R"("batch_norm", "rate_factor": 0)", R"("dropout")", R"("conv2d")"})
            QVERIFY(endOf(R"({"name": "b", "type": )" + std::string(layer) + '}') == Names{"a"});
        QVERIFY(
            endOf(
                R"({"name": "b", "type": "conv2d", "from": ["x"], "filters": 64, "kernel": 9}, {"name": "c", "type": "add", "from": ["a", "b"]})")
                .empty());
    }

    void aRunRepeatsWhateverTheCacheHolds() {
        const Scratch scratch;
        const MadeUpHub hub(scratch);
        Project project = tinyProject(scratch);
        project.data.augment = {{"crop", 0.3}, {"flip", "horizontal"}};
        train(project, scratch / "whole");
        const Path outputs =
            std::filesystem::directory_iterator(scratch / ".cache/espalier/pictures")->path();
        std::string damaged = bytesOf(outputs);
        const Dataset dataset = loadDataset(project.data);
        const Split& split = dataset.binding.split;
        QCOMPARE(damaged.size(), (4 * split.training.size() + split.validation.size()) * (16 + 4 * 512));

        train(project, scratch / "broken", 7);
        const auto written = std::filesystem::last_write_time(scratch / "broken/frozen.h5");
        damaged[5000] ^= 1;
        scratch.write(outputs, damaged.substr(0, damaged.size() / 3 + 11));
        resume(scratch / "broken");
        VERIFY_SOUND(differenceBetween(scratch / "whole", scratch / "broken"));
        QVERIFY(written == std::filesystem::last_write_time(scratch / "broken/frozen.h5"));
        QCOMPARE_LT(10 * std::filesystem::file_size(scratch / "broken/last.h5"),
                    std::filesystem::file_size(scratch / "broken/frozen.h5"));

        const BriefRun live = trainBriefly(project, dataset, Device().cpu(), 600);
        QVERIFY(live.model.weights == loadCheckpoint(scratch / "whole/best.h5").model.weights);
    }

    void theBestCheckpointAndAPackStandAlone() {
        const Scratch scratch;
        const MadeUpHub hub(scratch);
        saveProject(tinyProject(scratch), scratch / "p.espalier");
        for (const char* command : {"train p.espalier -o p-runs/run", "pack p.espalier -o p.zip"})
            QCOMPARE(runCommand(scratch, command).status, 0);
        const std::string before = runCommand(scratch, "predict p-runs/run set").out;
        std::filesystem::remove_all(scratch / ".cache");
        std::filesystem::remove(scratch / "p-runs/run/frozen.h5");
        QCOMPARE(runCommand(scratch, "predict p-runs/run/best.h5 set").out, before);
        VERIFY_SOUND(lacks(runCommand(scratch, "resume p-runs/run").error, {"frozen.h5", "missing"}));
    }

    void theSecondStageTrainsTheLastBlocksAlone() {
        const Scratch scratch;
        const MadeUpHub hub(scratch);
        saveProject(tinyProject(scratch), scratch / "p.espalier");
        for (const char* command :
             {"train p.espalier -o first", "train p.espalier -o second --from first --unfreeze"})
            QCOMPARE(runCommand(scratch, command).status, 0);
        const Checkpoint first = loadCheckpoint(scratch / "first/best.h5"),
                         second = loadCheckpoint(scratch / "second/best.h5");
        for (const auto& [name, weight] : first.model.weights)
            QVERIFY2((weight == second.model.weights.at(name)) == name.starts_with("st"), name.c_str());
        QCOMPARE(second.model.project.training.options().number("learning_rate"), 1e-4);
        QCOMPARE_LT(second.progress.bestScore().loss, 1.1 * first.progress.bestScore().loss);
    }
};

}  // namespace espalier::test

ESPALIER_TEST(PretrainedTest)
#include "pretrained_test.moc"
