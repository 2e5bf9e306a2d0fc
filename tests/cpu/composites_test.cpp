// The CPU's own kernels for composites, and its passes, against the reference backend.
#include "core/graph/composites.h"

#include "core/base/random.h"
#include "core/checks/checks.h"
#include "core/checks/training_checks.h"
#include "core/cpu/cpu_backend.h"
#include "core/cpu/simd/simd.h"
#include "core/graph/functions.h"
#include "core/model/device.h"
#include "core/project/format/project_text.h"
#include "core/project/network/programs.h"
#include "core/project/templates.h"
#include "core/runtime/reference_backend.h"
#include "tests/support/instruction_sets.h"
#include "tests/support/support.h"

namespace espalier::test {
namespace {

using namespace checks;
using Given = const std::vector<Tensor>&;

std::string strayOnAnyThreads(Case tested, int64_t batch) {
    tested.batch = batch;
    for (const int threads : {1, 3}) {
        if (const std::string fault = checkAgreement(tested, *makeCpuBackend(threads)); !fault.empty())
            return fmt::format("{} on {} threads: {}", tested.name, threads, fault);
    }
    return {};
}

/// With no gradients, as in prediction.
Program forwardOnly(CaseRun& run) {
    run.program.outputs = {{"result", run.program.outputs.at("result")}};
    run.program.totals.clear();
    return std::move(run.program);
}

Project smallRandomProject(const std::string& inputs, const std::string& layers,
                           const std::string& training = {}) {
    return parseProject(fmt::format(R"({{"format": "espalier-project", "version": 2,
        "data": {{"kind": "random", "samples": 60, "inputs": {{"x": {}}}, "target": {{"classes": 3}}}},
        "network": [{{"name": "x", "type": "input"}}, {}, {{"name": "out", "type": "dense", "units": "auto"}}, {{"name": "loss", "type": "softmax_cross_entropy"}}],
        "training": {{"batch_size": 12, "optimizer": {{"type": "adam", "epsilon": 0.01}}, "learning_rate": 0.02 {}}}}})",
                                    inputs, layers, training),
                        {});
}

Plan cpuPlanOf(const Project& project) {
    const Schema schema = modelSchema(project, loadDataset(project.data).binding.schema);
    return Device{DeviceType::Cpu, 1}.plan(trainingProgram(project, schema), 12);
}

}  // namespace

class CompositesTest : public QObject {
    Q_OBJECT
private slots:
    void initTestCase_data() { listInstructionSets(); }
    void init() { useListedInstructionSet(); }

    void everyTileShapeAndBlockingMultipliesRightly() {
        RandomSequence random(3);
        for (int trial = 0; trial < 300; ++trial) {
            const cpu::Caches caches{int64_t{256} << random.below(6), int64_t{16384} << random.below(6)};
            const cpu::ProductRoutine routine =
                cpu::productRoutine(cpu::Blocking::suiting(trial % 2 == 0 ? 16 : 32, caches));
            const int64_t rows = 1 + random.below(40),
                          columns = 1 + random.below(trial % 7 == 0 ? 1200 : 150),
                          depth = 1 + random.below(90);
            const auto numbers = [&](int64_t count) {
                std::vector<float> values(count);
                for (float& value : values) value = static_cast<float>(random.below(9) - 4);
                return values;
            };
            const std::vector<float> a = numbers(rows * depth), b = numbers(depth * columns),
                                     bias = numbers(columns), addend = numbers(rows * columns);
            std::vector<float> out = numbers(rows * columns), expected = out,
                               workspace(routine.workspaceFloats),
                               packed(routine.packedFloats(depth, columns));
            const cpu::MatrixView left = random.below(2) == 0 ? cpu::MatrixView{a.data(), depth, 1}
                                                              : cpu::MatrixView{a.data(), 1, rows};
            const cpu::MatrixView right = random.below(2) == 0 ? cpu::MatrixView{b.data(), columns, 1}
                                                               : cpu::MatrixView{b.data(), 1, depth};
            cpu::Product product{
                left,       random.below(2) == 0 ? right : routine.pack(right, depth, columns, packed.data()),
                out.data(), columns,
                rows,       columns,
                depth,      random.below(2) == 0};
            const bool finishes = random.below(2) == 0;
            if (finishes) product.epilogue = {bias.data(), addend.data(), true, -20, 30};
            Integers rowOffsets, depthOffsets;
            for (int64_t row = 0; row < rows; ++row) rowOffsets.push_back(row * left.rowStride);
            for (int64_t k = 0; k < depth; ++k) depthOffsets.push_back(k * left.columnStride);
            if (random.below(3) == 0)
                std::tie(product.left, product.rowOffsets, product.depthOffsets) =
                    std::tuple(cpu::MatrixView{a.data(), 0, 0}, rowOffsets.data(), depthOffsets.data());
            for (int64_t index = 0; index < rows * columns; ++index) {
                float sum = product.addsToOut ? expected[index] : 0;
                for (int64_t k = 0; k < depth; ++k)
                    sum += a[rowOffsets[index / columns] + depthOffsets[k]] *
                           b[k * right.rowStride + index % columns * right.columnStride];
                expected[index] =
                    finishes ? std::clamp(sum + bias[index % columns] + addend[index], -20.F, 30.F) : sum;
            }
            routine.run(product, workspace.data());
            QVERIFY2(out == expected, fmt::format("trial {}", trial).c_str());
        }
    }

    void recurrencesAgreeOverManyBlocksAndSteps() {
        for (const CompositeKind cell : {CompositeKind::Lstm, CompositeKind::Gru}) {
            for (const bool everyStep : {false, true}) {
                const int64_t gates = (cell == CompositeKind::Lstm ? 4 : 3) * int64_t{21};
                const Case tested =
                    caseOn("a recurrence", {{kBatch, 9, 5}, {gates, 5}, {gates, 21}, {gates}, {gates}},
                           [=](Given x) {
                               return recurrence(cell, x[0], {x[1], x[2] * 0.3, x[3], x[4]}, everyStep);
                           });
                VERIFY_SOUND(strayOnAnyThreads(tested, 101));
                CaseRun run(tested);
                run.program = forwardOnly(run);
                ReferenceBackend<double> reference;
                VERIFY_SOUND(
                    compare(run.run(*makeCpuBackend(2)).at("result"), run.run(reference).at("result"), 1e-5));
            }
        }
    }

    void attentionAgreesOverSeveralBlocks() {
        // With this many keys, a block holds a part of the queries on any processor.
        for (const bool isCausal : {false, true}) {
            Case tested = caseOn(
                "attention", {{kBatch, 2, 67, 5}, {kBatch, 2, 2100, 5}, {kBatch, 2, 2100, 3}}, [=](Given x) {
                    const Tensor lengths =
                        cast(input(*x[0].graph, "lengths", {kBatch, 1, 1, 1}, DType::Int32));
                    return attention(x[0], x[1], x[2], less(arange(x[1], 2), lengths), isCausal);
                });
            tested.indices = {30, 2100};
            VERIFY_SOUND(strayOnAnyThreads(tested, 1));
        }
    }

    void normsAndGeluAgreeInAPipeline() {
        VERIFY_SOUND(
            strayOnAnyThreads(caseOn("layer norm", {{kBatch, 7, 83}, {83}, {83}},
                                     [](Given x) { return gelu(layerNorm(x[0] + 3, x[1], x[2], 1e-5) * 4); }),
                              120));
    }

    void predictionFoldsNormsAndActivationsIntoConvolutions() {
        constexpr Window kPadded{.size = {3, 3}, .padBefore = {1, 1}, .padAfter = {1, 1}};
        Window depthwise = kPadded;
        depthwise.groups = 19;
        for (const Window& own :
             {kPadded, Window(), Window{.size = {3, 1}, .padBefore = {1, 0}, .padAfter = {1, 0}},
              depthwise}) {
            const Shape weight{19, 19 / own.groups, own.size[0], own.size[1]};
            Case tested =
                caseOn("a block", {{kBatch, 19, 12, 13}, weight, {19}, {19}, {19}, {19}}, [=](Given x) {
                    const Tensor y = frozenBatchNorm(convolution(x[0], x[1], x[2], own), x[3], x[4], x[5],
                                                     x[5] * x[5] + 0.5, 1e-5);
                    return clamp(y + x[0], 0, 6);
                });
            tested.batch = 6;
            CaseRun run(tested);
            run.program = forwardOnly(run);
            const Plan plan = compile(run.program, 1, {}, cpuPasses(1, 1));
            for (const Kernel& kernel : plan.kernels)
                QVERIFY(kernel.phase == Phase::Preparation ||
                        !std::holds_alternative<FusedKernel>(kernel.op));

            // What was prepared must follow the weights.
            const auto backend = makeCpuBackend(2);
            const auto executable = run.load(*backend);
            for (int round = 0; round < 2; ++round) {
                ReferenceBackend<double> reference;
                executable->run();
                VERIFY_SOUND(compare(executable->output("result"), run.run(reference).at("result"), 1e-5));
                for (float& value : run.states.at("operand3").values) value *= -0.5F;
                backend->write("operand3", run.states.at("operand3"));
            }
        }
    }

    void joinedRowsAgreeWhetherOrNotTheyAreMade() {
        const std::vector<std::function<Tensor(Tensor, Given)>> readers{
            [](Tensor joined, Given x) { return linear(tanh(joined), x[2], {}); },
            [](Tensor joined, Given x) { return reduce(Reduction::Max, joined * x[2], {1}); },
            [](Tensor joined, Given) { return sum(exp(joined), {1}) * slice(joined, 1, 3, 70); },
            [](Tensor joined, Given x) { return sum(joined * concat({x[1], x[0]}, 1), {1}); },
            [](Tensor joined, Given x) {
                return sum(joined * concat({slice(x[2], 1, 0, 64), slice(x[2], 1, 0, 86)}, 1), {1});
            }};
        for (const auto& read : readers) {
            VERIFY_SOUND(strayOnAnyThreads(caseOn("joined rows", {{kBatch, 70}, {kBatch, 80}, {1, 150}},
                                                  [&](Given x) { return read(concat({x[0], x[1]}, 1), x); }),
                                           40));
        }
    }

    void oneHotRunsAreLookedUp() {
        Case tested = caseOn("a wide table", {{kBatch, 3}, {7, 103}, {7}}, [](Given x) {
            const auto run = [&](const char* name, int64_t width) {
                return oneHot(input(*x[0].graph, name, {kBatch}, DType::Int32), width);
            };
            return linear(concat({run("a", 60), x[0], run("b", 40)}, 1), x[1], x[2]);
        });
        tested.indices = {-1, 60};
        VERIFY_SOUND(strayOnAnyThreads(tested, 50));
        CaseRun run(tested);
        for (const Kernel& kernel : compile(forwardOnly(run), 1, {}, cpuPasses(1, 1)).kernels)
            QVERIFY(!std::holds_alternative<op::OneHot>(kernel.op));
    }

    void onlyUsedRowsAreUpdated() {
        const std::string layer =
            R"({"name": "table", "type": "sparse_dense", "units": 20, "optimizer": {"type": "row_adamax", "epsilon": 0.01}})";
        const std::string lists = R"({"features": 5000, "active": 9})";
        for (const char* more :
             {R"(, "l1": 0.001, "l2": 0.01)", R"(, "clip_norm": 0.1, "clip_weights": 0.5)"})
            VERIFY_SOUND(
                checkTraining(smallRandomProject(lists, layer, more), [] { return makeCpuBackend(3); }));

        const Project project = smallRandomProject(lists, layer, R"(, "l1": 0.001)");
        QCOMPARE_LT(cpuPlanOf(project).arenaBytes, int64_t{5000} * 20 * 4 / 10);
        const Dataset dataset = loadDataset(project.data);
        Stepper stepper(project, dataset.forTraining(), makeCpuBackend(1));
        const Array before = stepper.weights().at("table.weight");
        stepper.take(0);
        const Array after = stepper.weights().at("table.weight");
        int64_t changed = 0;
        for (size_t feature = 0; feature < 5000; ++feature)
            changed += before.values[feature] != after.values[feature] ? 1 : 0;
        QVERIFY(changed > 9 && changed <= int64_t{12} * 9);
    }

    void aTemplatesBatchFitsLargePictures() {
        const auto stepFor = [](int64_t side) {
            const Schema schema = schemaFor({3, side, side});
            Project project = projectOf({}, R"({"name": "loss", "type": "softmax_cross_entropy"})");
            applyTemplate(project, {schema, 5000}, "cnn");
            const int64_t batch = project.training.batchSize();
            return std::pair(
                batch, Device{DeviceType::Cpu, 1}.plan(trainingProgram(project, schema), batch).arenaBytes);
        };
        const auto [batch, bytes] = stepFor(1024);
        QVERIFY(batch >= 2 && batch < stepFor(28).first);
        QCOMPARE_LT(bytes, 1'600'000'000);
    }

    void memoryIsLinearInTheLength() {
        for (const char* layers :
             {R"({"name": "a", "type": "attention"}, {"name": "b", "type": "mean", "axis": [0]})",
              R"({"name": "a", "type": "gru"})"}) {
            const auto bytesAt = [&](int steps) {
                return cpuPlanOf(smallRandomProject(fmt::format(R"({{"shape": [{}, 8]}})", steps), layers))
                    .arenaBytes;
            };
            QCOMPARE_LE(bytesAt(1000), 11 * bytesAt(100));
        }
    }

    void vectorFunctionsAgreeWithTheLibrary() {
        constexpr int64_t kCount = 20'003;
        for (const Function function : {Function::Sin, Function::Cos, Function::Asinh, Function::Pow}) {
            Program program;
            const FunctionDefinition& definition = definitionOf(function);
            std::vector operands{input(*program.graph, "a", {kCount}), input(*program.graph, "b", {kCount})};
            operands.resize(definition.arity);
            program.outputs["y"] = map(function, operands);
            const auto backend = makeCpuBackend(1);
            const auto executable = backend->compile(program, 1);
            RandomSequence random(1);
            const std::span a = executable->realInput("a"), b = executable->realInput("b");
            for (float& value : a)
                value = static_cast<float>(random.normal() * std::pow(10, 12 * random.uniform() - 6));
            for (float& value : b)
                value = static_cast<float>(random.below(2) == 0 ? random.normal() * 2
                                                                : static_cast<double>(random.below(9) - 4));
            executable->run();
            const Array y = executable->output("y");
            const bool isWave = function == Function::Sin || function == Function::Cos;
            for (int64_t index = 0; index < kCount; ++index) {
                const auto exact =
                    static_cast<float>(definition.evaluate(a[index], b.empty() ? 0 : b[index], 0));
                const bool agrees =
                    std::isnan(exact)
                        ? std::isnan(y.values[index])
                        : y.values[index] == exact || std::abs(y.values[index] - exact) <=
                                                          1e-6 * std::abs(exact) + (isWave ? 1e-8 : 1e-37);
                QVERIFY2(agrees, fmt::format("{}({}) is {}, not {}", definition.name, a[index],
                                             y.values[index], exact)
                                     .c_str());
            }
        }
    }
};

}  // namespace espalier::test

ESPALIER_TEST(CompositesTest)
#include "composites_test.moc"
