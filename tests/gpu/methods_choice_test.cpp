// The fast methods of convolution: their results, the trial that they must pass, and a run's record of them.
#include <set>

#include "core/checks/checks.h"
#include "core/checks/training_checks.h"
#include "core/train/trainer.h"
#include "gpu/nvrtc/device_code.h"
#include "tests/gpu/workloads.h"

namespace espalier::test {
namespace {

using namespace checks;

std::set<std::string> namesIn(const Methods& methods) {
    std::set<std::string> names;
    for (const auto& [operation, method] : methods) names.insert(method);
    return names;
}

}  // namespace

class MethodsChoiceTest : public QObject {
    Q_OBJECT
private slots:
    void fastMethodsPassTheCases() {
        HostGpu gpu;
        gpu.library = {LibraryFault::None};
        std::set<std::string> used;
        for (const Case& tested : productCases()) {
            if (tested.name.find("conv") == std::string::npos || tested.large) continue;
            for (const Precision precision : {Precision::F32, Precision::Bf16}) {
                const auto backend = gpu.open();
                VERIFY_SOUND(checkAgreement(tested, *backend, precision));
                for (const auto& [operation, method] : backend->methods()) {
                    // A sound method that failed its trial would go unnoticed otherwise.
                    QVERIFY2(method != "patches" || operation.find(" by 1x1x") != std::string::npos,
                             operation.c_str());
                    used.insert(method);
                }
            }
        }
        QVERIFY(used.contains("direct") && used.contains("library 0"));
    }

    void aWrongMethodIsPassedOver() {
        using enum LibraryFault;
        const Project project = smallProjects(Precision::F32).at("convolutional");
        const Dataset dataset = loadDataset(project.data);
        for (const LibraryFault fault : {OneWrongValue, SkipsTheLast, RoundsToTf32, Refuses}) {
            HostGpu gpu;
            for (const std::string expected : {"patches", "library 1"}) {
                gpu.library.push_back(gpu.library.empty() ? fault : None);
                Stepper stepper(project, dataset.forTraining(), gpu.open());
                QCOMPARE(namesIn(stepper.backend().methods()), std::set{expected});
            }
            VERIFY_SOUND(checkTraining(project, [&] { return gpu.open(); }));
        }
    }

    void aRunKeepsItsMethods() {
        const Scratch scratch;
        Project project = smallProjects(Precision::F32).at("convolutional");
        project.training.settings["epochs"] = 2;
        const auto dataset = std::make_shared<Dataset>(loadDataset(project.data));
        HostGpu without, with;
        with.library = {LibraryFault::None};
        const auto train = [&](const char* folder, const HostGpu& first, const HostGpu& second) {
            {
                Trainer trainer(project, dataset, scratch / folder, {DeviceType::Cuda, 0, &first});
                for (int step = 0; step < 5; ++step) trainer.advance();
                trainer.save();
            }
            Trainer trainer(RunFolder::open(scratch / folder), loadCheckpoint(scratch / folder / "last.h5"),
                            {.gpu = &second});
            while (!trainer.finished()) trainer.advance();
            return std::pair(trainer.weights(), trainer.takeNotes());
        };
        const auto plain = train("plain", without, without);
        QVERIFY(train("installed", without, with) == plain);
        const auto fast = train("fast", with, with);
        QVERIFY(fast.first != plain.first);
        QCOMPARE(namesIn(loadCheckpoint(scratch / "fast/last.h5").progress.device.methods),
                 std::set<std::string>{"library 0"});
        VERIFY_SOUND(lacks(train("removed", with, without).second.at(0), {"another way", "last digits"}));
    }

    void nvrtcCompilesTheTrials() {
        HostGpu gpu;
        gpu.isDry = true;
        gpu.library = {LibraryFault::None};
        std::string source;
        gpu.onCompile = [&](const gpu::SourceFile& file) { source = file.text; };
        const Project project = workload("separable", {"data.samples=100", "training.precision=f16"});
        const Dataset dataset = loadDataset(project.data);
        const Stepper stepper(project, dataset.forTraining(), gpu.open());
        QVERIFY(gpu::deviceCode({source}, 80).starts_with("\177ELF"));
    }
};

}  // namespace espalier::test

ESPALIER_TEST(MethodsChoiceTest)
#include "methods_choice_test.moc"
