// Each of the CPU's ways to do a kernel, at sizes that make the compiler choose it, against the reference.
#include <hwy/targets.h>

#include "core/base/random.h"
#include "core/checks/checks.h"
#include "core/cpu/cpu_backend.h"
#include "core/data/io/files.h"
#include "core/graph/composites.h"
#include "core/layers/layer.h"
#include "core/project/network/programs.h"
#include "core/runtime/reference_backend.h"
#include "tests/support/support.h"

namespace espalier::test {
namespace {

using namespace checks;
using Operands = const std::vector<Tensor>&;
constexpr int64_t N = kBatch;

Case on(int64_t batch, const std::vector<Shape>& shapes, const std::function<Tensor(Operands)>& build) {
    Case made = caseOn("", shapes, build);
    made.batch = batch;
    return made;
}

Case convolving(int64_t batch, const Shape& sample, int64_t filters, const Window& window) {
    return on(batch,
              {withBatch(sample), {filters, sample[0] / window.groups, window.size[0], window.size[1]}},
              [=](Operands x) { return conv(x[0], x[1], window); });
}

std::string disagreement(const Case& tested) {
    const CaseRun caseRun(tested);
    ReferenceBackend<double> reference;
    const NamedArrays expected = caseRun.run(reference);
    std::string faults;
    hwy::SetSupportedTargetsForTest(0);
    for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
        hwy::SetSupportedTargetsForTest(target);
        for (const int threads : {1, 2, 5}) {
            for (const auto& [name, actual] : caseRun.run(*makeCpuBackend(threads))) {
                if (const std::string fault = compareWithExact(actual, expected.at(name), 1e-5);
                    !fault.empty())
                    faults += fmt::format("{} on {} threads, {}: {}\n", hwy::TargetName(target), threads,
                                          name, fault);
            }
        }
    }
    return faults;
}

std::vector<Kernel> cpuKernelsOf(const Case& tested, int threads = 2) {
    std::vector<Kernel> all;
    for (const Kernel& kernel :
         compile(CaseRun(tested).program, tested.batch, {}, cpuPasses(tested.batch, threads)).kernels) {
        if (const auto* pipeline = std::get_if<Pipeline>(&kernel.op))
            std::ranges::copy(pipeline->kernels, std::back_inserter(all));
        all.push_back(kernel);
    }
    return all;
}

template <class Kind>
int64_t countOf(const Case& tested, bool (*matches)(const Kind&)) {
    return std::ranges::count_if(cpuKernelsOf(tested), [&](const Kernel& kernel) {
        return std::holds_alternative<Kind>(kernel.op) && matches(std::get<Kind>(kernel.op));
    });
}

}  // namespace

class MethodsTest : public QObject {
    Q_OBJECT
private slots:
    void randomConvolutions() {
        RandomSequence random(1);
        const auto upTo = [&](int64_t most) { return 1 + static_cast<int64_t>(random.below(most)); };
        for (int round = 0; round < 150; ++round) {
            const bool depthwise = round % 3 == 0;
            Window window{{upTo(4), upTo(4)}, {upTo(3), upTo(3)}, {upTo(2), upTo(2)}};
            if (round % 4 != 0) {
                window.padBefore = {upTo(5) - 1, upTo(5) - 1};
                window.padAfter = {upTo(4) - 1, upTo(4) - 1};
            }
            window.groups = upTo(depthwise ? 70 : 3);
            const Shape sample{window.groups * (depthwise ? 1 : upTo(9)), window.span(0) + upTo(8) - 1,
                               window.span(1) + upTo(8) - 1};
            const int64_t filters = window.groups * (depthwise ? 1 : upTo(20));
            const std::string fault = disagreement(convolving(upTo(4), sample, filters, window));
            QVERIFY2(fault.empty(), fmt::format("round {}: {}", round, fault).c_str());
        }
    }

    void imagesThatAreCutIntoBands() {
        const Window padded{.size = {3, 2}, .stride = {2, 1}, .padBefore = {1, 1}, .padAfter = {2, 0}};
        VERIFY_SOUND(disagreement(convolving(3, {5, 91, 67}, 7, padded)));
        VERIFY_SOUND(disagreement(convolving(2, {3, 71, 67}, 9, {.size = {2, 3}})));
    }

    void winograd() {
        for (const int64_t padding : {0, 1, 3}) {
            const Window window{.size = {3, 3}, .padBefore = {padding, 1}, .padAfter = {1, padding}};
            const Case tested =
                convolving(padding == 1 ? 10 : 3, {19 + padding, 15, 18}, 33 - padding, window);
            QCOMPARE(countOf<op::Conv>(tested, [](const op::Conv& op) { return op.winograd; }), 3);
            VERIFY_SOUND(disagreement(tested));
        }
        VERIFY_SOUND(disagreement(
            convolving(4, {96, 8, 8}, 80, {.size = {3, 3}, .padBefore = {1, 1}, .padAfter = {1, 1}})));
    }

    void poolsThatCoverTheImageOrLeaveAnEdge() {
        for (const int64_t side : {8, 9}) {
            VERIFY_SOUND(disagreement(on(4, {{N, 21, side, 6}}, [](Operands x) {
                return maxPool(x[0], {.size = {2, 2}, .stride = {2, 2}});
            })));
        }
    }

    void productsThatAreCutAlongTheirWeights() {
        VERIFY_SOUND(
            disagreement(on(23, {{N, 701}, {333, 701}}, [](Operands x) { return linear(x[0], x[1], {}); })));
    }

    void sparseLayersWhoseFeaturesComeUpOften() {
        for (const bool valued : {false, true}) {
            Case tested = on(2101, {{37, 147}, {147}}, [=](Operands x) {
                Graph& graph = *x[0].graph;
                const Tensor factors = valued ? input(graph, "lists.values", {N, 5}) : Tensor();
                return sparseAffine(input(graph, "lists", {N, 5}, DType::Int32), factors, x[0], x[1]);
            });
            tested.indices = {-1, 39};
            VERIFY_SOUND(disagreement(tested));
        }
    }

    void slicesOfTwoSizesKeepEachSamplesRandomNumbers() {
        const Case tested = on(37, {{N, 9001}, {9001}, {3, 9001}}, [](Operands x) {
            const Tensor noise =
                uniform(input(*x[0].graph, kCounterInput, {4}, DType::Int32), 7, x[0].shape());
            return linear(softmax(x[0] * x[1] * noise, 1), x[2], {});
        });
        QVERIFY(countOf<Pipeline>(tested, [](const Pipeline& pipeline) { return pipeline.slice < 18; }) > 0);
        VERIFY_SOUND(disagreement(tested));
    }

    void aRecurrentLayersWeightGradientIsOneProduct() {
        Case tested = layerCase("lstm", R"({"layer": {"type": "lstm", "units": 24}, "inputs": [[9, 5]]})");
        tested.batch = 8;
        // For a backend with no kernel of its own for it.
        int products = 0;
        for (const Kernel& kernel : compile(CaseRun(tested).program, tested.batch, {}).kernels) {
            const auto* product = std::get_if<op::Matmul>(&kernel.op);
            const auto* copy = std::get_if<StridedCopy>(&kernel.op);
            products += product != nullptr && product->transposeLeft ? 1 : 0;
            QVERIFY(copy == nullptr || !copy->zeroFirst);
        }
        QCOMPARE(products, 2);
        VERIFY_SOUND(disagreement(tested));
    }

    /// So the test of agreement compares each such kernel with its expansion.
    void someCaseReachesEachKeptComposite() {
        // These have no expansion. The test of composites checks the passes that make them.
        std::set reached{CompositeKind::IndexLists, CompositeKind::TouchedRows};
        for (const Case& tested : allCases()) {
            for (const Kernel& kernel : cpuKernelsOf(tested)) {
                if (const auto* composite = std::get_if<op::Composite>(&kernel.op))
                    reached.insert(composite->kind);
            }
        }

        for (const CompositeKind kind : cpuPasses(1, 1).kept)
            QVERIFY2(reached.contains(kind), std::to_string(static_cast<int>(kind)).c_str());
    }

    void slicesThatOnlyFusedKernelsReadAreNotCopied() {
        const std::vector<Case> cases = primitiveCases();
        const Case& tested = *std::ranges::find(cases, "views", &Case::name);
        const auto takesAView = [](const Kernel& kernel) {
            return std::ranges::any_of(kernel.inputs, [](const Operand& input) { return input.offset > 0; });
        };
        QVERIFY(std::ranges::any_of(cpuKernelsOf(tested), takesAView));
    }

    void adamWIsOneKernelThatWritesEachParameterInPlace() {
        for (const char* more : {"training.l1=0", "training.l1=0.001", "training.clip_norm=1"}) {
            const Project project =
                loadProject(ESPALIER_SOURCE "/tests/bench/workloads/table-mlp.espalier", {more});
            const Plan plan = compile(trainingProgram(project, schemaFor({32})), 64, {}, cpuPasses(64, 2));
            const auto isAdam = [&](const Kernel& kernel) {
                const auto isState = [&](const Operand& output) {
                    return plan.buffers[output.buffer].kind == Buffer::Kind::State;
                };
                return std::holds_alternative<op::Composite>(kernel.op) &&
                       std::ranges::all_of(kernel.outputs, isState);
            };
            QCOMPARE(std::ranges::count_if(plan.kernels, isAdam), 6);
        }
    }
};

}  // namespace espalier::test

ESPALIER_TEST(MethodsTest)
#include "methods_test.moc"
