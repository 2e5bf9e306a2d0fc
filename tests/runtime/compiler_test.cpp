// What the compiler's passes promise about a plan, and the order in which state changes.
#include "core/cpu/cpu_backend.h"
#include "core/data/io/files.h"
#include "core/graph/ops.h"
#include "core/project/network/programs.h"
#include "core/train/progress.h"
#include "tests/support/support.h"

namespace espalier::test {
namespace {

template <class Kind>
int64_t kernelsOf(const Plan& plan) {
    return std::ranges::count_if(
        plan.kernels, [](const Kernel& kernel) { return std::holds_alternative<Kind>(kernel.op); });
}

Program workload(const std::string& name, const Shape& sample) {
    return trainingProgram(loadProject(ESPALIER_SOURCE "/tests/bench/workloads/" + name + ".espalier"),
                           schemaFor(sample));
}

Tensor declare(Program& program, const std::string& name) {
    return program.declare(name, {{2}, StateSpec::Role::Parameter});
}

}  // namespace

class CompilerTest : public QObject {
    Q_OBJECT
private slots:
    void dropsDeadNodes() {
        Program program;
        const Tensor x = input(*program.graph, "x", {kBatch, 4});
        matmul(x, input(*program.graph, "unused", {4, 4}));
        program.outputs["y"] = exp(x);
        const Plan plan = compile(program, 2, CompileOptions::plain());
        QCOMPARE(plan.kernels.size(), 1);
        QCOMPARE(plan.buffers.size(), 2);
    }

    void fusesAChainAndItsSumIntoOnePass() {
        Program program;
        const Tensor x = input(*program.graph, "x", {kBatch, 4});
        const Tensor y = program.outputs["y"] =
            map(Function::Relu, {exp(x) * input(*program.graph, "scale", {4}) + 1});
        program.outputs["total"] = sum(y * y, {0});
        QCOMPARE(compile(program, 8, {}).kernels.size(), 1);
        QCOMPARE(compile(program, 8, {.fuse = false}).kernels.size(), 6);
    }

    void updatesEachParameterInOnePassAndInPlace() {
        const Plan plan = compile(workload("table-mlp", {32}), 64, {});
        const auto writesStates = [&](const Kernel& kernel) {
            return std::ranges::count(kernel.outputs, Buffer::Kind::State,
                                      [&](const Operand& out) { return plan.buffers[out.buffer].kind; }) == 3;
        };
        QCOMPARE(std::ranges::count_if(plan.kernels, writesStates), 6);
        QCOMPARE(kernelsOf<StridedCopy>(plan), 0);
    }

    void aResidualNetworkPermutesOnlyItsInput() {
        const Plan plan = compile(workload("resnet", {3, 32, 32}), 64, {});
        const auto permutes = [](const Kernel& kernel) {
            return std::holds_alternative<StridedCopy>(kernel.op) && kernel.phase != Phase::Update;
        };
        QCOMPARE(std::ranges::count_if(plan.kernels, permutes), 1);
        QCOMPARE(kernelsOf<op::Conv>(plan), 9 + 9 + 8);
    }

    void reusesBuffers() {
        const Program program = workload("resnet", {3, 32, 32});
        QVERIFY(2 * compile(program, 64, {}).arenaBytes <
                compile(program, 64, {.reuseBuffers = false}).arenaBytes);
    }

    void everyReadSeesTheOldState() {
        Program program;
        const Tensor a = declare(program, "a");
        const Tensor b = declare(program, "b");
        const Tensor c = declare(program, "c");
        const Tensor d = declare(program, "d");
        program.assignments = {{"a", b}, {"b", a}, {"c", c + d}, {"d", c * d + sum(c, {0})}};
        const auto backend = makeCpuBackend(1);
        for (const auto& [name, first] : {std::pair{"a", 1.F}, {"b", 3.F}, {"c", 5.F}, {"d", 7.F}})
            backend->write(name, {{2}, {first, first + 1}});
        backend->compile(program, 1)->run();
        QCOMPARE(backend->read("a").values, (std::vector{3.F, 4.F}));
        QCOMPARE(backend->read("b").values, (std::vector{1.F, 2.F}));
        QCOMPARE(backend->read("c").values, (std::vector{12.F, 14.F}));
        QCOMPARE(backend->read("d").values, (std::vector{46.F, 59.F}));
    }

    void countsStayExactPastWhatAFloatHolds() {
        Program program;
        program.totals["samples"] = countAlong(input(*program.graph, "x", {kBatch}), {0});
        const auto backend = makeCpuBackend(1);
        backend->setTotals({{"samples", 0x1p30}});
        backend->compile(program, 3)->run();
        QCOMPARE(static_cast<int64_t>(backend->totals().at("samples")), (int64_t{1} << 30) + 3);
        const int64_t step = (int64_t{1} << 40) + 1;
        QCOMPARE(parseProgress(formatProgress({.step = step})).step, step);
    }

    void theGuardLatchesAtTheFirstBadStep() {
        Program program;
        const Tensor x = program.totals["x"] = input(*program.graph, "x", {});
        program.assignments["w"] = declare(program, "w") + x;
        program.guard = map(Function::IsFinite, {x});
        const auto backend = makeCpuBackend(1);
        backend->write("w", {{2}, {0, 0}});
        const auto step = backend->compile(program, 1);
        for (const float value : {2.F, NAN, 5.F}) {
            step->realInput("x")[0] = value;
            step->run();
            QCOMPARE(backend->refusedSteps() > 0, value != 2);
        }
        QCOMPARE(backend->read("w").values, (std::vector{2.F, 2.F}));
        QCOMPARE(backend->totals().at("x"), 2.0);
    }
};

}  // namespace espalier::test

ESPALIER_TEST(CompilerTest)
#include "compiler_test.moc"
