// Values that are known in advance, at the places where engines commonly go wrong.
#include <cmath>
#include <numeric>

#include "core/base/random.h"
#include "core/checks/checks.h"
#include "core/cpu/cpu_backend.h"
#include "core/graph/composites.h"
#include "core/graph/gradient.h"
#include "core/layers/layer.h"
#include "core/project/network/lowering.h"
#include "tests/support/support.h"

namespace espalier::test {

using namespace checks;

namespace {

using Floats = std::vector<float>;

struct Outcome {
    Array y, gradient;
    NamedArrays states;
};

/// Runs one layer on x, with the gradient of the sum of its output. All labels are class 0.
Outcome through(const std::string& layer, const Array& x, Mode mode = Mode::Training, int64_t step = 0) {
    const Shape sample(x.shape.begin() + 1, x.shape.end());
    LoweredNetwork network =
        lowerNetwork(projectOf({}, R"({"name": "y", )" + layer + "}"), schemaFor(sample), mode);
    Program& program = network.program;
    if (!network.layers.back().output) network.requireSound();
    program.outputs["y"] = network.layers.back().output;
    program.outputs["gradient"] = gradients(sumAll(program.outputs["y"]), {network.layers[0].output})[0];
    const auto backend = makeCpuBackend(1);
    for (const auto& [name, spec] : program.states) backend->write(name, initialValue(name, spec, 1));
    const auto executable = backend->compile(program, x.shape[0]);
    std::ranges::copy(x.values, executable->realInput("x").begin());
    const std::span<int32_t> counter = executable->indexInput(kCounterInput);
    std::copy_n(randomCounter(1, step).begin(), counter.size(), counter.begin());
    executable->run();
    Outcome outcome{executable->output("y"), executable->output("gradient")};
    for (const auto& [name, spec] : program.states) outcome.states[name] = backend->read(name);
    return outcome;
}

std::string differs(const Array& actual, const Floats& expected) {
    return compare(actual, {actual.shape, expected}, 1e-6);
}

}  // namespace

class MathematicsTest : public QObject {
    Q_OBJECT
private slots:
    void crossEntropyOfEqualLogitsIsLnThree() {
        VERIFY_SOUND(differs(through(R"("type": "softmax_cross_entropy")", {{2, 3}, Floats(6, 7)}).y,
                             {std::log(3.F)}));
    }

    void hugeLogitsStayFinite() {
        const Outcome loss = through(R"("type": "softmax_cross_entropy")", {{1, 3}, {-1000, 1000, 0}});
        VERIFY_SOUND(differs(loss.y, {2000}));
        VERIFY_SOUND(differs(loss.gradient, {-1, 1, 0}));
        const Outcome sigmoid = through(R"("type": "sigmoid")", {{1, 2}, {-1000, 1000}});
        VERIFY_SOUND(differs(sigmoid.y, {0, 1}));
        VERIFY_SOUND(differs(sigmoid.gradient, {0, 0}));
    }

    void smoothActivationsStayFiniteFarOut() {
        for (const std::string type : {"softplus", "mish", "silu", "gelu"}) {
            const Outcome far = through(fmt::format(R"("type": "{}")", type), {{1, 2}, {-1000, 1000}});
            VERIFY_SOUND(differs(far.y, {0, 1000}));
            VERIFY_SOUND(differs(far.gradient, {0, 1}));
        }
        VERIFY_SOUND(differs(through(R"("type": "elu")", {{1, 2}, {-1000, 1000}}).gradient, {0, 1}));
        VERIFY_SOUND(differs(through(R"("type": "softmax")", {{1, 2}, {-1000, 1000}}).y, {0, 1}));
    }

    void gradientsAtTheirSpecialPlaces() {
        VERIFY_SOUND(differs(through(R"("type": "sqrt")", {{1, 1}, {16}}).gradient, {0.125}));
        VERIFY_SOUND(
            differs(through(R"("type": "max", "scalar": 1)", {{1, 3}, {0, 1, 2}}).gradient, {0, 0.5, 1}));
        VERIFY_SOUND(
            differs(through(R"("type": "min", "scalar": 1)", {{1, 3}, {0, 1, 2}}).gradient, {1, 0.5, 0}));
        VERIFY_SOUND(differs(through(R"("type": "pow", "scalar": 2)", {{1, 2}, {-3, 0}}).gradient, {-6, 0}));
        VERIFY_SOUND(
            differs(through(R"("type": "split_even_odd")", {{1, 4}, {1, 2, 3, 4}}).gradient, {1, 0, 1, 0}));
    }

    void noiseAndStartingWeightsHaveTheirDeviations() {
        const auto deviationOf = [](const Floats& values) {
            return std::sqrt(std::inner_product(values.begin(), values.end(), values.begin(), 0.0) /
                             static_cast<double>(values.size()));
        };
        const Array zeros{{100, 400}, Floats(40'000)};
        QCOMPARE_LT(
            std::abs(deviationOf(through(R"("type": "gaussian_noise", "deviation": 2)", zeros).y.values) / 2 -
                     1),
            0.02);
        for (const auto& [rule, variance] : {std::pair{"he_normal", 2. / 400},
                                             {"he_uniform", 2. / 400},
                                             {"xavier_normal", 2. / 500},
                                             {"xavier_uniform", 2. / 500}}) {
            const Outcome dense =
                through(fmt::format(R"("type": "dense", "units": 100, "initializer": "{}")", rule), zeros);
            QCOMPARE_LT(std::abs(deviationOf(dense.states.at("y.weight").values) / std::sqrt(variance) - 1),
                        0.02);
        }
    }

    void reluKeepsNanAndIsFlatAtZero() {
        const Outcome relu = through(R"("type": "relu")", {{1, 4}, {-1, 0, 2, NAN}});
        VERIFY_SOUND(differs(relu.y, {0, 0, 2, NAN}));
        VERIFY_SOUND(differs(relu.gradient, {0, 0, 1, 1}));
    }

    void aTieInPoolingGoesToTheFirstCell() {
        VERIFY_SOUND(
            differs(through(R"("type": "max_pool2d")", {{1, 1, 2, 2}, {1, 5, 5, 5}}).gradient, {0, 1, 0, 0}));
    }

    void dropoutDropsItsRateAndScalesTheRest() {
        const std::string layer = R"("type": "dropout", "rate": 0.2)";
        const Array ones{{100, 1000}, Floats(100'000, 1)};
        const Floats y = through(layer, ones).y.values;
        const auto dropped = std::ranges::count(y, 0.F);
        QVERIFY(std::abs(dropped - 20'000) < 500);  // Four standard deviations.
        QCOMPARE(std::ranges::count(y, 1.25F), 100'000 - dropped);
        QVERIFY(!std::equal(y.begin(), y.begin() + 1000, y.begin() + 1000));
        QVERIFY(y != through(layer, ones, Mode::Training, int64_t{1} << 32).y.values);
        QCOMPARE(through(layer, ones, Mode::Inference).y, ones);
    }

    void batchNormKeepsUnbiasedRunningStatisticsAndEvaluatesWithThem() {
        const Array x{{3, 1}, {1000, 1002, 1004}};
        const Outcome trained = through(R"("type": "batch_norm", "epsilon": 1e-12)", x);
        VERIFY_SOUND(differs(trained.y, {-std::sqrt(1.5F), 0, std::sqrt(1.5F)}));
        VERIFY_SOUND(differs(trained.states.at("y.running_mean"), {100.2F}));
        VERIFY_SOUND(differs(trained.states.at("y.running_var"), {0.9F + 0.1F * 4}));
        const Outcome evaluated = through(R"("type": "batch_norm", "epsilon": 1e-12)", x, Mode::Inference);
        VERIFY_SOUND(differs(evaluated.y, x.values));
        VERIFY_SOUND(differs(evaluated.states.at("y.running_mean"), {0}));
    }

    void samePaddingPutsTheSpareCellAfter() {
        const Outcome conv =
            through(R"("type": "conv2d", "filters": 1, "kernel": [1, 2], "padding": "same", "bias": false)",
                    {{1, 1, 1, 2}, {3, 5}});
        const Floats w = conv.states.at("y.weight").values;
        VERIFY_SOUND(differs(conv.y, {3 * w[0] + 5 * w[1], 5 * w[0]}));
    }
};

}  // namespace espalier::test

ESPALIER_TEST(MathematicsTest)
#include "mathematics_test.moc"
