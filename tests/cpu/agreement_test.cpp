// The tuned backend against the reference, on every instruction set that this machine has.
#include <cmath>

#include <hwy/targets.h>

#include "core/cpu/cpu_backend.h"
#include "core/graph/functions.h"
#include "core/graph/ops.h"
#include "core/runtime/reference_backend.h"
#include "tests/cases/checks.h"
#include "tests/support/support.h"

namespace espalier::test {
namespace {

/// All pairs and triples of `values`, through one function.
Array appliedTo(const std::vector<float>& values, const FunctionDefinition& function, Backend& backend) {
    Program program;
    std::vector<Tensor> operands;
    for (int place = 0; place < function.arity; ++place) {
        Shape shape(place + 1, 1);
        shape[0] = std::ssize(values);
        operands.push_back(input(*program.graph, std::to_string(place), shape));
    }
    program.outputs["y"] = map(function.function, operands);
    const auto executable = backend.compile(program, 1);
    for (int place = 0; place < function.arity; ++place)
        std::ranges::copy(values, executable->realInput(std::to_string(place)).begin());
    executable->run();
    return executable->output("y");
}

}  // namespace

class AgreementTest : public QObject {
    Q_OBJECT
private slots:
    void initTestCase_data() {
        QTest::addColumn<qint64>("target");
        for (const int64_t target : hwy::SupportedAndGeneratedTargets())
            QTest::newRow(hwy::TargetName(target)) << qint64{target};
    }

    void init() {
        QFETCH_GLOBAL(qint64, target);
        hwy::SetSupportedTargetsForTest(target);
    }

    void agreesOnAllCases() {
        for (const Case& tested : allCases()) {
            for (const auto& [threads, fuse] :
                 {std::pair{1, true}, std::pair{3, true}, std::pair{2, false}}) {
                const std::string fault = checkAgreement(tested, *makeCpuBackend(threads, {.fuse = fuse}));
                QVERIFY2(fault.empty(),
                         fmt::format("{} on {} threads: {}", tested.name, threads, fault).c_str());
            }
        }
    }

    void repeatsBitForBit() {
        for (const Case& tested : allCases()) {
            const Trial trial(tested);
            QVERIFY2(trial.run(*makeCpuBackend(2)) == trial.run(*makeCpuBackend(2)), tested.name.c_str());
        }
    }

    void functionsAgreeAtTheEdges() {
        const std::vector<float> values{NAN,   INFINITY, -INFINITY, 0,  1000,  -1000,  200,
                                        -200,  88,       -80,       9,  -9,    1,      -1,
                                        0.35F, -0.33F,   2,         -3, 1e-4F, -1e-6F, 1e15F};
        for (int place = 0; place < kFunctionCount; ++place) {
            const FunctionDefinition& function = definitionOf(static_cast<Function>(place));
            ReferenceBackend<float> reference;
            const Array expected = appliedTo(values, function, reference);
            const Array actual = appliedTo(values, function, *makeCpuBackend(1));
            for (size_t element = 0; element < expected.values.size(); ++element) {
                const float a = actual.values[element];
                const float b = expected.values[element];
                // Without fused multiply-add, a product that cancels keeps its rounding.
                const double slack = function.function == Function::MultiplyAdd ? 1e-6 : 1e-37;
                const bool agrees = std::isfinite(b) ? std::abs(a - b) <= 2e-6 * std::abs(b) + slack
                                                     : a == b || (std::isnan(a) && std::isnan(b));
                QVERIFY2(agrees,
                         fmt::format("{}, element {}: {}, not {}", function.name, element, a, b).c_str());
            }
        }
    }
};

}  // namespace espalier::test

QTEST_GUILESS_MAIN(espalier::test::AgreementTest)
#include "agreement_test.moc"
