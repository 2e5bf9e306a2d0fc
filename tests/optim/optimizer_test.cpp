// Optimisers against their published formulas in double precision, and the shapes of schedules.
#include <cmath>

#include "core/cpu/cpu_backend.h"
#include "core/graph/ops.h"
#include "core/optim/optimizers.h"
#include "core/optim/schedules.h"
#include "core/optim/update.h"
#include "tests/support/support.h"

namespace espalier::test {
namespace {

constexpr double kRate = 0.05;
constexpr int kSteps = 20;
using Point = std::array<double, 2>;
constexpr Point kStart{0.5, -1.5};

/// Each gradient of (ab - 1)² depends on the other parameter, so an early update would show.
Point gradientAt(const Point& p) { return {2 * (p[0] * p[1] - 1) * p[1], 2 * (p[0] * p[1] - 1) * p[0]}; }

Point afterSteps(const Choice& optimizer) {
    Program program;
    const StateSpec spec{{1}, StateSpec::Role::Parameter};
    const Tensor error = program.declare("a", spec) * program.declare("b", spec) - 1;
    addUpdate(program, sumAll(error * error), {[&](const StateSpec&) { return optimizer; }});
    const auto backend = makeCpuBackend(1);
    for (const auto& [name, state] : program.states) backend->write(name, initialValue(name, state, 0));
    backend->write("a", {{1}, {kStart[0]}});
    backend->write("b", {{1}, {kStart[1]}});
    const auto executable = backend->compile(program, 1);
    for (int step = 1; step <= kSteps; ++step) {
        std::ranges::fill(executable->realInput(kLearningRateInput), kRate);
        std::ranges::fill(executable->realInput(kStepInput), step);
        executable->run();
    }
    return {backend->read("a").values[0], backend->read("b").values[0]};
}

double distance(const Point& a, const Point& b) { return std::hypot(a[0] - b[0], a[1] - b[1]); }

}  // namespace

class OptimizerTest : public QObject {
    Q_OBJECT
private slots:
    void adamwFollowsItsFormula() {
        Point p = kStart;
        Point m{};
        Point v{};
        for (int step = 1; step <= kSteps; ++step) {
            const Point g = gradientAt(p);
            for (const int i : {0, 1}) {
                m[i] = 0.9 * m[i] + 0.1 * g[i];
                v[i] = 0.999 * v[i] + 0.001 * g[i] * g[i];
                const double direction =
                    m[i] / (1 - std::pow(0.9, step)) / (std::sqrt(v[i] / (1 - std::pow(0.999, step))) + 1e-8);
                p[i] -= kRate * (direction + 0.1 * p[i]);
            }
        }
        QCOMPARE_LT(distance(afterSteps({"adamw", {{"weight_decay", 0.1}}}), p), 1e-5);
    }

    void sgdFollowsItsFormula() {
        Point p = kStart;
        Point velocity{};
        for (int step = 1; step <= kSteps; ++step) {
            const Point g = gradientAt(p);
            for (const int i : {0, 1}) p[i] -= kRate * (velocity[i] = 0.8 * velocity[i] + g[i] + 0.01 * p[i]);
        }
        QCOMPARE_LT(distance(afterSteps({"sgd", {{"momentum", 0.8}, {"weight_decay", 0.01}}}), p), 1e-5);
    }

    void adabeliefFollowsItsPaper() {
        Point p = kStart;
        Point m{};
        Point s{};
        for (int step = 1; step <= kSteps; ++step) {
            const Point g = gradientAt(p);
            for (const int i : {0, 1}) {
                m[i] = 0.9 * m[i] + 0.1 * g[i];
                s[i] = 0.999 * s[i] + 0.001 * std::pow(g[i] - m[i], 2) + 1e-4;
                p[i] -= kRate * m[i] / (1 - std::pow(0.9, step)) /
                        (std::sqrt(s[i] / (1 - std::pow(0.999, step))) + 1e-4);
            }
        }
        QCOMPARE_LT(distance(afterSteps({"adabelief", {{"epsilon", 1e-4}}}), p), 1e-5);
    }

    void cosineWarmsUpFallsAndStaysAtItsFloor() {
        const Choice cosine{"cosine", {{"warmup", 0.1}, {"floor", 0.2}}};
        for (const auto& [step, factor] :
             {std::pair{0, 0.1}, {9, 1.0}, {10, 1.0}, {55, 0.6}, {100, 0.2}, {170, 0.2}}) {
            QCOMPARE(plannedFactor(cosine, {step, 100}), factor);
        }
        QCOMPARE(plannedFactor({"constant"}, {0, 100}), 1.0);
        // Four cycles, of 1, 2, 4 and 8 fifteenths.
        const Choice cyclic{"cyclic", {{"warmup", 0.0}}};
        for (const int64_t end : {100, 300, 700}) QCOMPARE_LT(plannedFactor(cyclic, {end, 1500}), 0.01);
        for (const int64_t peak : {41, 183, 466, 1031})
            QCOMPARE_GT(plannedFactor(cyclic, {peak, 1500}), 0.99);
    }
};

}  // namespace espalier::test

ESPALIER_TEST(OptimizerTest)
#include "optimizer_test.moc"
