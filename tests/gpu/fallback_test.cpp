// Whole runs on a GPU that works, is wrong, is too small or is lost, with the host fixture as the GPU.
#include "core/checks/checks.h"
#include "core/checks/training_checks.h"
#include "core/data/data_kind.h"
#include "core/data/new_project.h"
#include "core/model/device_choice.h"
#include "core/train/trainer.h"
#include "tests/gpu/fixture/host_machine.h"
#include "tests/support/discs.h"
#include "tests/support/reviews.h"
#include "tests/support/series.h"
#include "tests/support/support.h"
#include "tests/support/whistles.h"

namespace espalier::test {
namespace {

using namespace checks;

constexpr int64_t kStepsInAnEpoch = 4;

Project smallProject() {
    Project project = smallProjects(Precision::F32).at("dense");
    project.training.settings["epochs"] = 4;
    return project;
}

/// Returns the notes.
std::string trainToEnd(Trainer& trainer, int64_t steps = INT64_MAX) {
    while (!trainer.finished() && steps-- > 0) trainer.advance();
    trainer.save();
    std::string notes;
    for (const std::string& note : trainer.takeNotes()) notes += note;
    return notes;
}

std::string train(const Path& folder, const Device& device, int64_t steps = INT64_MAX,
                  const Project& project = smallProject()) {
    Trainer trainer(project, std::make_shared<Dataset>(loadDataset(project.data)), folder, device);
    return trainToEnd(trainer, steps);
}

std::string resume(const Path& folder, const Device& device, int64_t steps = INT64_MAX) {
    Trainer trainer(RunFolder::open(folder), loadCheckpoint(folder / "last.h5"), device);
    return trainToEnd(trainer, steps);
}

/// How a finished run differs from one that was on the CPU throughout.
std::string strayFromTheCpu(const Path& folder) {
    const Scratch scratch;
    train(scratch / "cpu", {DeviceType::Cpu});
    const Checkpoint expected = loadCheckpoint(scratch / "cpu/last.h5");
    const Checkpoint actual = loadCheckpoint(folder / "last.h5");
    if (actual.progress.history.size() != expected.progress.history.size()) return "other epochs";
    std::string faults;
    for (const auto& [name, weights] : expected.model.weights)
        faults += compare(actual.model.weights.at(name), weights, 1e-4);
    for (size_t epoch = 0; epoch < expected.progress.history.size(); ++epoch) {
        const Score& a = actual.progress.history[epoch].training;
        const Score& b = expected.progress.history[epoch].training;
        if (a.samples != b.samples || std::abs(a.loss - b.loss) > 1e-4) faults += "another training score";
    }
    return faults;
}

std::string deviceOf(const Path& folder) { return loadCheckpoint(folder / "last.h5").progress.device.name(); }

DataSpec smallDataOf(const std::string& kind, const Scratch& scratch) {
    if (kind == "text") return dataAt(scratch.write("t.csv", reviewsCsv(80)), "text");
    if (kind == "sounds") return dataAt(writeWhistles(scratch, "set", 10));
    if (kind == "recordings") {
        writeMoves(scratch, "set", 10);
        return dataAt(scratch / "set");
    }
    if (kind == "forecast" || kind == "anomaly") {
        DataSpec spec = dataAt(scratch.write("t.csv", linesOf("day,sales", 300, weeklyLine)));
        setTask(spec, kind);
        return spec;
    }
    DataSpec spec = dataAt(writeDiscs(scratch, "set", 6, findTask(kind)));
    spec.settings["size"] = Integers{16, 16};
    return spec;
}

struct AbsentGpu : HostGpu {
    bool isInstalled() const override { return false; }
};

}  // namespace

class FallbackTest : public QObject {
    Q_OBJECT
private slots:
    void eachKindOfDataIsLearntAsOnTheCpu_data() {
        QTest::addColumn<QString>("kind");
        for (const char* kind :
             {"segmentation", "detection", "forecast", "anomaly", "recordings", "sounds", "text"})
            QTest::newRow(kind) << kind;
    }
    void eachKindOfDataIsLearntAsOnTheCpu() {
        const Scratch scratch;
        const HostGpu gpu;
        const DataSpec spec = smallDataOf(QTest::currentDataTag(), scratch);
        Project project = suggestProject(spec, loadDataset(spec));
        project.training = {.optimizer = {"sgd", {}}, .settings = {{"epochs", 2}, {"learning_rate", 0.05}}};
        QCOMPARE(train(scratch / "gpu", {.type = DeviceType::Cuda, .gpu = &gpu}, INT64_MAX, project), "");
        train(scratch / "cpu", {DeviceType::Cpu}, INT64_MAX, project);
        const Model actual = loadCheckpoint(scratch / "gpu/last.h5").model,
                    expected = loadCheckpoint(scratch / "cpu/last.h5").model;
        for (const auto& [name, weights] : expected.weights)
            VERIFY_SOUND(compare(actual.weights.at(name), weights, 1e-3));
    }

    void autoTakesAGpuThatWorks() {
        const Scratch scratch;
        const HostGpu gpu;
        QCOMPARE(train(scratch / "run", {.gpu = &gpu}), "");
        QCOMPARE(deviceOf(scratch / "run"), "cuda");
        VERIFY_SOUND(strayFromTheCpu(scratch / "run"));

        const Checkpoint best = loadCheckpoint(scratch / "run/best.h5");
        const Samples samples = datasetOf(best).samples;
        VERIFY_SOUND(compare(predict(best.model, samples, {DeviceType::Cuda, 0, &gpu}),
                             predict(best.model, samples, {DeviceType::Cpu}), 1e-5));
        QCOMPARE_LT(std::abs(scoreOnTestSet(best, {DeviceType::Cuda, 0, &gpu}).loss -
                             scoreOnTestSet(best, {DeviceType::Cpu}).loss),
                    1e-5);
    }

    void autoLeavesAGpuAloneThatWouldNotRepay() {
        const Scratch scratch;
        const Project project = smallProject();
        const auto dataset = std::make_shared<Dataset>(loadDataset(project.data));
        HostGpu gpu;
        gpu.startSeconds = 5;
        const Trainer brief(project, dataset, scratch / "brief", {.gpu = &gpu});
        QCOMPARE(brief.progress().device.name(), "cpu");
        VERIFY_SOUND(lacks(brief.deviceReason(), {"The CPU was chosen", "too short"}));
        QCOMPARE(gpu.counts.machines, 0);

        gpu.startSeconds = 0;
        gpu.launchSeconds = 1000;
        const Trainer slow(project, dataset, scratch / "slow", {.gpu = &gpu});
        QCOMPARE(slow.progress().device.name(), "cpu");
        VERIFY_SOUND(lacks(slow.deviceReason(), {"The CPU was chosen", "1e+06 ms on the GPU"}));
    }

    void theTrainingKernelsAreTheCheckedOnesAndTheDataIsSentOnce() {
        const Scratch scratch;
        Project project = smallProject();
        project.data.settings["samples"] = 100'000;
        const auto dataset = std::make_shared<Dataset>(loadDataset(project.data));
        HostGpu gpu;
        std::vector<std::string> sources;
        gpu.onCompile = [&](const gpu::SourceFile& file) { sources.push_back(file.text); };
        Trainer trainer(project, dataset, scratch / "run", {.gpu = &gpu});
        const std::string checked = sources.at(1);
        trainer.advance();
        QVERIFY(sources.back() == checked);
        size_t bytes = 0;
        for (const Field& field : dataset->samples.fields)
            bytes += sizeof(float) * field.width * dataset->samples.count;
        QCOMPARE_GE(gpu.counts.bytesUploaded, bytes);
        QCOMPARE_LT(gpu.counts.bytesUploaded, bytes + bytes / 10);
    }

    void picturesAreCheckedAsTheyWillBeFed() {
        for (const bool augments : {false, true}) {
            const Scratch scratch;
            Project project = smallProjects(Precision::F32).at("convolutional");
            project.data = {.kind = "images", .path = writeStripes(scratch)};
            if (augments) project.data.augment = {{"shift", 0.2}};
            HostGpu gpu;
            std::vector<std::string> sources;
            gpu.onCompile = [&](const gpu::SourceFile& file) { sources.push_back(file.text); };
            train(scratch / "run", {DeviceType::Cuda, 0, &gpu}, 1, project);
            QVERIFY(sources.at(1) == sources.at(2));
        }
    }

    void aLargeTableOfWeightsCountsAsWork() {
        Project project = smallProjects(Precision::F32).at("sparse");
        const Dataset dataset = loadDataset(project.data);
        HostGpu gpu;
        gpu.startSeconds = 5;
        QVERIFY(!mayRepayGpu({.gpu = &gpu}, project, dataset.forTraining(), 10'000));
        Schema wide = dataset.binding.schema;
        for (InputSchema& input : wide.inputs) {
            if (auto* lists = std::get_if<IndexInput>(&input.definition)) lists->features = 1'000'000;
        }
        QVERIFY(mayRepayGpu({.gpu = &gpu}, project, {wide, dataset.samples, dataset.binding.split}, 10'000));
    }

    void aRunMovesBetweenDevicesMidEpoch() {
        const Scratch scratch;
        const HostGpu gpu;
        const AbsentGpu absent;
        const Path run = scratch / "run";
        train(run, {DeviceType::Cpu}, 3);
        resume(run, {.gpu = &gpu}, 2);
        QCOMPARE(deviceOf(run), "cpu");
        resume(run, {DeviceType::Cuda, 0, &gpu}, 2);
        resume(run, {.gpu = &gpu}, 3);
        QCOMPARE(deviceOf(run), "cuda");
        VERIFY_SOUND(lacks(resume(run, {.gpu = &absent}), {"was on a GPU", "CPU"}));
        QCOMPARE(deviceOf(run), "cpu");
        VERIFY_SOUND(strayFromTheCpu(run));
    }

    void aGpuThatComputesWronglyIsNotUsed() {
        const Scratch scratch;
        HostGpu gpu;
        gpu.productFactor = 1.05F;
        VERIFY_ERROR(train(scratch / "run", {DeviceType::Cuda, 0, &gpu}), "disagree", "--device cpu");
        QVERIFY(!std::filesystem::exists(scratch / "run"));
        VERIFY_SOUND(lacks(train(scratch / "run", {.gpu = &gpu}), {"The CPU is used", "disagree"}));
        VERIFY_SOUND(strayFromTheCpu(scratch / "run"));
        const Checkpoint best = loadCheckpoint(scratch / "run/best.h5");
        gpu.productFactor = 1.5F;
        VERIFY_ERROR(predict(best.model, datasetOf(best).samples, {DeviceType::Cuda, 0, &gpu}),
                     "disagree about the output");
    }

    void aGpuThatIsTooSmallIsNotUsed() {
        const Scratch scratch;
        HostGpu gpu;
        gpu.largestBlock = 2000;
        VERIFY_ERROR(train(scratch / "run", {DeviceType::Cuda, 0, &gpu}), "out of memory");
        VERIFY_SOUND(lacks(train(scratch / "run", {.gpu = &gpu}), {"The CPU is used", "out of memory"}));
        VERIFY_SOUND(strayFromTheCpu(scratch / "run"));
    }

    void theGpuMayBeLostAtAnyLaunch() {
        const Project project = smallProject();
        const auto dataset = std::make_shared<Dataset>(loadDataset(project.data));
        for (int64_t launch = 1; launch <= 20; ++launch) {
            const Scratch scratch;
            const auto trainAndLose = [&](const char* folder, DeviceType type) {
                HostGpu gpu;
                Trainer trainer(project, dataset, scratch / folder, {type, 0, &gpu});
                gpu.failingLaunch = gpu.counts.launches + launch;
                return trainToEnd(trainer);
            };
            VERIFY_SOUND(lacks(trainAndLose("auto", DeviceType::Auto), {"goes on with the CPU", "lost"}));
            VERIFY_SOUND(strayFromTheCpu(scratch / "auto"));

            VERIFY_ERROR(trainAndLose("cuda", DeviceType::Cuda), "lost", "keeps the last checkpoint");
            // Each epoch has one more launch, for validation.
            QCOMPARE(loadCheckpoint(scratch / "cuda/last.h5").progress.step,
                     (launch - 1) / (kStepsInAnEpoch + 1) * kStepsInAnEpoch);
            resume(scratch / "cuda", {DeviceType::Cpu});
            VERIFY_SOUND(strayFromTheCpu(scratch / "cuda"));
        }
    }

    void aNanIsTracedToItsStepThoughItIsSeenLate() {
        const Scratch scratch;
        const HostGpu gpu;
        Project project = smallProjects(Precision::F32).at("sparse");
        project.training.optimizer = {"sgd"};
        project.training.settings["learning_rate"] = 1e6;
        project.training.settings["batch_size"] = 2;
        const auto stepIn = [&](const Device& device) {
            const std::string error =
                errorOf([&] { train(scratch / device.name(), device, INT64_MAX, project); });
            return error.substr(0, error.find(','));
        };
        const std::string onCpu = stepIn({DeviceType::Cpu});
        VERIFY_SOUND(lacks(onCpu, {"NaN", "at step"}));
        QCOMPARE(stepIn({DeviceType::Cuda, 0, &gpu}), onCpu);
    }
};

}  // namespace espalier::test

ESPALIER_TEST(FallbackTest)
#include "fallback_test.moc"
