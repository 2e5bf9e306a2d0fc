// Narrow number formats and loss scaling, on the reference backend.
#include <bit>
#include <cmath>

#include <QFloat16>

#include "core/graph/ops.h"
#include "core/optim/loss_scale.h"
#include "core/optim/update.h"
#include "core/runtime/reference_backend.h"
#include "core/steps/stepper.h"
#include "tests/support/support.h"

namespace espalier::test {
namespace {

/// One weight, with the loss slope * (x w). Its gradient passes through a product.
class OneWeight {
public:
    explicit OneWeight(Precision precision, const std::string& optimizer = "sgd") {
        program_.precision = precision;
        Graph& graph = *program_.graph;
        const Tensor weight = program_.declare("w", {{1, 1}, StateSpec::Role::Parameter});
        const Tensor loss = sumAll(matmul(input(graph, "x", {1, 1}), weight)) * input(graph, "slope", {});
        addUpdate(program_, loss, {[&](const StateSpec&) { return Choice{optimizer}; }});
        for (const auto& [name, spec] : program_.states) backend.write(name, initialValue(name, spec, 0));
        step_ = backend.compile(program_, 1);
    }

    void take(float slope, float x = 1) {
        step_->realInput("x")[0] = x;
        step_->realInput("slope")[0] = slope;
        fillStepInputs(*step_, steps_++, 1, 1);
        step_->run();
    }

    float operator[](const std::string& name) { return backend.read(name).values[0]; }

    ReferenceBackend<float> backend;

private:
    Program program_;
    std::unique_ptr<Executable> step_;
    int64_t steps_ = 0;
};

}  // namespace

class PrecisionTest : public QObject {
    Q_OBJECT
private slots:
    void roundsAsTheFormatsDo() {
        for (uint32_t bits = 1; bits < 0x7bff; ++bits) {
            const double low = float{std::bit_cast<qfloat16>(static_cast<uint16_t>(bits))};
            const double high = float{std::bit_cast<qfloat16>(static_cast<uint16_t>(bits + 1))};
            QVERIFY(rounded(std::lerp(low, high, 0.49), Precision::F16) == low);
            QVERIFY(rounded(-std::lerp(low, high, 0.51), Precision::F16) == -high);
            QVERIFY(rounded((low + high) / 2, Precision::F16) == (bits % 2 == 0 ? low : high));
        }
        QCOMPARE(rounded(65519, Precision::F16), 65504.0);
        QVERIFY(std::isinf(rounded(65520, Precision::F16)));
        QVERIFY(rounded(0x1p-26, Precision::F16) == 0);
        QCOMPARE(rounded(std::numbers::pi, Precision::Bf16), 3.140625);
        QCOMPARE(rounded(0x1.0038p100, Precision::Tf32), 0x1.004p100);
    }

    void scalingKeepsAGradientThatF16WouldLose() {
        OneWeight network(Precision::F16);
        network.take(0x1p-30F);
        QVERIFY(network["w"] == -0x1p-30F);
    }

    void aStepThatOverflowsIsSkippedAndNotCounted() {
        OneWeight narrow(Precision::F16, "adam");
        for (const float factor : {0x1p15F, 0x1p14F, 0x1p13F}) {
            narrow.take(4);
            QCOMPARE(narrow[kLossScaleState], factor);
            QVERIFY(narrow["w"] == 0 && narrow["w.first_moment"] == 0);
        }
        OneWeight wide(Precision::F32, "adam");
        for (const float slope : {4.F, -1.F}) {
            narrow.take(slope);
            wide.take(slope);
            QCOMPARE(narrow["w"], wide["w"]);
        }
        QCOMPARE(narrow[kSkippedStepsState], 3.F);
        QCOMPARE(narrow.backend.refusedSteps(), 0);
    }

    void theScaleDoublesAfterSteadySteps() {
        OneWeight network(Precision::F16);
        for (int step = 0; step < 1999; ++step) network.take(1e-3F);
        QCOMPARE(network[kLossScaleState], 0x1p16F);
        network.take(1e-3F);
        network.take(1e-3F);
        QCOMPARE(network[kLossScaleState], 0x1p17F);
    }

    void whatNoScaleCanCureStopsTheRun() {
        OneWeight steep(Precision::F16);
        for (int step = 0; step < 17; ++step) steep.take(1e6F);
        QCOMPARE(steep.backend.refusedSteps(), 1);

        OneWeight large(Precision::F16);
        large.take(1, 1e5F);
        QCOMPARE(large.backend.refusedSteps(), 1);

        OneWeight roomy(Precision::Bf16);
        roomy.take(1, 1e5F);
        QCOMPARE(roomy["w"], -99840.F);
    }
};

}  // namespace espalier::test

ESPALIER_TEST(PrecisionTest)
#include "precision_test.moc"
