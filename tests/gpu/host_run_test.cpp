// The CUDA backend's own lowering, run on the host. NVRTC compiles the same generated kernels.
#include <atomic>
#include <set>

#include "core/base/parallel.h"
#include "core/checks/checks.h"
#include "core/checks/device_checks.h"
#include "core/checks/training_checks.h"
#include "core/data/io/files.h"
#include "core/graph/ops.h"
#include "core/model/device.h"
#include "core/project/network/programs.h"
#include "core/runtime/compiler.h"
#include "gpu/nvrtc/device_code.h"
#include "tests/gpu/workloads.h"
#include "tests/support/support.h"

namespace espalier::test {
namespace {

using namespace checks;

/// Adds its input to a state and a total, while the input is finite.
Program guardedSum() {
    Program program;
    const Tensor x = program.totals["x"] = input(*program.graph, "x", {});
    program.assignments["w"] = program.declare("w", {{2}, StateSpec::Role::Parameter}) + x;
    program.assignments["copy"] = state(*program.graph, "w", {2});
    program.guard = map(Function::IsFinite, {x});
    return program;
}

}  // namespace

class HostRunTest : public QObject {
    Q_OBJECT
private slots:
    void passesTheDeviceChecks_data() {
        QTest::addColumn<int>("index");
        int index = 0;
        for (const DeviceCheck& check : deviceChecks()) QTest::newRow(check.name.c_str()) << index++;
    }

    void passesTheDeviceChecks() {
        QFETCH(int, index);
        HostGpu gpu;
        gpu.onCompile = [this](const gpu::SourceFile& file) { sources_.insert(file.text); };
        const Outcome outcome = deviceChecks()[index].run([&] { return gpu.open(); });
        QVERIFY2(outcome.cases > 0 && outcome.faults.empty(), outcome.text().c_str());
    }

    void theChecksNoticeASmallFault() {
        HostGpu gpu;
        gpu.productFactor = 1.001F;
        for (const Precision precision : {Precision::F32, Precision::Bf16, Precision::F16})
            QVERIFY(!checkAgreement(productCases().front(), *gpu.open(), precision).empty());
        gpu.productFactor = 1.01F;
        QVERIFY(
            !checkTraining(smallProjects(Precision::F32).at("dense"), [&] { return gpu.open(); }).empty());
    }

    void convolutionsComeInBoundedPieces() {
        HostGpu gpu;
        for (const int64_t bytes : {1, 2000}) {
            gpu.options.limits.mostPatchBytes = bytes;
            for (const Case& tested : productCases()) {
                if (tested.name.find("conv") == std::string::npos || (tested.large && bytes == 1)) continue;
                for (const Precision precision : {Precision::F32, Precision::F16})
                    VERIFY_SOUND(checkAgreement(tested, *gpu.open(), precision));
            }
        }
        // Whole, these patches would take 81 times the image.
        Program program;
        const Tensor image = input(*program.graph, "x", {kBatch, 1, 256, 256});
        program.outputs["y"] = conv(image, input(*program.graph, "w", {1, 1, 9, 9}), {.size = {9, 9}});
        gpu.options.limits.mostPatchBytes = 1 << 20;
        gpu.counts = {};
        gpu.open()->compile(program, 1);
        QCOMPARE_LE(gpu.counts.largestAllocation, size_t{1} << 20);
    }

    void aStepIsOneLaunchAndFetchesNothing() {
        const Project project = workload("table-mlp", {"data.samples=1000"});
        const Dataset dataset = loadDataset(project.data);
        HostGpu gpu;
        Stepper stepper(project, dataset.forTraining(), gpu.open());
        for (int64_t step = 0; step < 8; ++step) stepper.take(step);
        QCOMPARE(gpu.counts.launches, 8);
        QCOMPARE(gpu.counts.downloads, 0);
        QCOMPARE(stepper.backend().totals().at("samples"), 8.0 * 64);
        const Plan plan = compile(trainingProgram(project, stepper.schema()), 64, {});
        QCOMPARE_LT(gpu.counts.commandsRecorded, plan.kernels.size());
    }

    void aStepHasFewLaunches_data() {
        QTest::addColumn<size_t>("most");
        QTest::newRow("table-mlp") << size_t{16};
        QTest::newRow("resnet") << size_t{110};
        QTest::newRow("transformer") << size_t{100};
        QTest::newRow("lstm") << size_t{230};
    }

    void aStepHasFewLaunches() {
        QFETCH(size_t, most);
        const auto launchesIn = [&](const std::string& precision, const std::vector<LibraryFault>& library) {
            const Project project =
                workload(QTest::currentDataTag(), {"data.samples=300", "training.precision=" + precision});
            HostGpu gpu;
            gpu.isDry = true;
            gpu.library = library;
            afterSteps(project, loadDataset(project.data), gpu, 1);
            qInfo("%s%s: %zu launches, %zu MB read and written", precision.c_str(),
                  library.empty() ? "" : " with a library", gpu.counts.commandsRecorded,
                  gpu.counts.bytesDeclared / 1000000);
            return gpu.counts;
        };
        for (const std::vector<LibraryFault>& library : {std::vector<LibraryFault>(), {LibraryFault::None}}) {
            const HostGpu::Counts wide = launchesIn("f32", library);
            QCOMPARE_LE(wide.commandsRecorded, most);
            QCOMPARE_LE(launchesIn("bf16", library).commandsRecorded, wide.commandsRecorded);
            if (!library.empty() && QTest::currentDataTag() == std::string("resnet"))
                QCOMPARE_LE(wide.bytesDeclared, size_t{600'000'000});
        }
    }

    void sixteenBitsSaveMemory() {
        for (const char* name : {"resnet", "transformer", "wide-cnn"}) {
            const auto megabytesIn = [&](const std::string& precision) {
                const Project project =
                    workload(name, {"data.samples=300", "training.precision=" + precision});
                const Schema schema = modelSchema(project, loadDataset(project.data).binding.schema);
                return Device{DeviceType::Cuda}
                           .plan(trainingProgram(project, schema), project.training.batchSize())
                           .bytes() /
                       1e6;
            };
            qInfo("%s: %.0f MB in f32, %.0f MB in bf16", name, megabytesIn("f32"), megabytesIn("bf16"));
            QCOMPARE_LT(megabytesIn("bf16"), megabytesIn("f32"));
        }
    }

    void vectorsPassTheCases() {
        HostGpu gpu;
        gpu.options.limits.leastForVectors = 0;
        std::set<std::string> withVectors;
        gpu.onCompile = [&](const gpu::SourceFile& file) {
            if (file.text.find(".at[lane]") != std::string::npos) withVectors.insert(file.text);
        };
        for (const Case& tested : allCases()) {
            // Most cases have odd sizes. A dry run finds the others, and spares compiling them all again.
            const size_t before = withVectors.size();
            gpu.isDry = true;
            CaseRun(tested).run(*gpu.open());
            gpu.isDry = false;
            for (int order = 0; order < 2 && withVectors.size() > before; ++order)
                VERIFY_SOUND(checkAgreement(tested, *gpu.open()));
        }
        QCOMPARE_GT(withVectors.size(), size_t{10});
        for (const Precision precision : {Precision::Bf16, Precision::F16})
            VERIFY_SOUND(checkTraining(smallProjects(precision).at("dense"), [&] { return gpu.open(); }));
        sources_.merge(withVectors);
    }

    void packingChangesNoBit_data() {
        QTest::addColumn<int>("batch");
        QTest::newRow("table-mlp") << 64;
        QTest::newRow("odd-mlp") << 37;
        QTest::newRow("resnet") << 4;
        QTest::newRow("transformer") << 4;
        QTest::newRow("lstm") << 8;
    }

    void packingChangesNoBit() {
        QFETCH(int, batch);
        const Project project = workload(QTest::currentDataTag(),
                                         {"data.samples=300", fmt::format("training.batch_size={}", batch)});
        const Dataset dataset = loadDataset(project.data);
        HostGpu apart;
        apart.options.packsLaunches = false;
        const Snapshot expected = afterSteps(project, dataset, apart, 1);
        const HostGpu together;
        for (int order = 0; order < 2; ++order)
            QVERIFY(afterSteps(project, dataset, together, 1) == expected);
        QCOMPARE_LT(together.counts.commandsRecorded, apart.counts.commandsRecorded);
    }

    void theGuardLatchesWhileStepsAreQueued() {
        const HostGpu gpu;
        for (const bool inTwoHalves : {false, true}) {
            const auto backend = gpu.open();
            for (const char* name : {"w", "copy"}) backend->write(name, {{2}, {0, 0}});
            const auto step = backend->compile(guardedSum(), 1);
            for (const float value : {1.F, 2.F, 4.F, NAN, 8.F, 16.F}) {
                step->realInput("x")[0] = value;
                if (inTwoHalves) {
                    step->computeGradients();
                    step->update();
                } else {
                    step->run();
                }
            }
            QCOMPARE(backend->refusedSteps(), 3);
            QCOMPARE(backend->read("w").values, (std::vector{7.F, 7.F}));
            QCOMPARE(backend->read("copy").values, (std::vector{3.F, 3.F}));
            QCOMPARE(backend->totals().at("x"), 7.0);
        }
    }

    void theWorkloadsPassTheirTrialStep() {
        HostGpu gpu;
        gpu.onCompile = [this](const gpu::SourceFile& file) { sources_.insert(file.text); };
        for (const char* name : {"table-mlp", "fashion-mlp", "fashion-cnn", "resnet", "nnue"}) {
            const Project project =
                workload(name, {"data.samples=100", "training.batch_size=8", "training.precision=bf16"});
            const Dataset dataset = loadDataset(project.data);
            QCOMPARE(errorOf([&] {
                         Device{DeviceType::Cuda, 1, &gpu}.verifyTraining(project, dataset.forTraining());
                     }),
                     "no error");
        }
    }

    /// Last, as it takes the kernels that the tests above have generated.
    void nvrtcCompilesAllGeneratedKernels() {
        if (sources_.empty()) QSKIP("it needs the tests before it");
        constexpr std::array kCapabilities{75, 80, 86, 89, 90};
        const Names sources(sources_.begin(), sources_.end());
        std::atomic<size_t> compiled = 0;
        forEachInParallel(std::ssize(sources), [&](int64_t index) {
            if (gpu::deviceCode({sources[index]}, kCapabilities[index % kCapabilities.size()])
                    .starts_with("\177ELF"))
                ++compiled;
        });
        QCOMPARE(compiled.load(), sources.size());
        VERIFY_SOUND(lacks(gpu::deviceCode({*sources_.begin()}, 990), {".entry kernel0"}));
        VERIFY_ERROR(gpu::deviceCode({"nonsense"}, 90), "does not compile");
    }

private:
    std::set<std::string> sources_;
};

}  // namespace espalier::test

ESPALIER_TEST(HostRunTest)

#include "host_run_test.moc"
