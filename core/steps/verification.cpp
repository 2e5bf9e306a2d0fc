#include "core/steps/verification.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/base/text.h"
#include "core/project/network/programs.h"
#include "core/steps/stepper.h"

namespace espalier {
namespace {

// Wide enough for a unit that rounding moves across a relu's corner. A faulty kernel is far outside them.
constexpr double kTolerance = 0.02, kNarrowFormatTolerance = 0.1;
/// A gradient that should be zero is all rounding noise, so it is measured against the others too.
constexpr double kNoiseShare = 0.005;

/// An optimiser with no memory steps by a gradient's sign, even if that gradient is noise.
Array startOf(const VerificationStep& step, const std::string& name, StateSpec spec) {
    if (const auto found = step.weights.find(name); found != step.weights.end()) return found->second;
    if (spec.role == StateSpec::Role::Optimizer) spec.initializer = {.value = 1};
    return initialValue(name, spec, 1);
}

/// Groups of figures of one kind, each by the words that name it.
using Results = std::array<NamedArrays, 3>;
enum ResultKind : uint8_t { Forward, Gradients, Changes };

Results resultsOf(const VerificationStep& step, Backend& backend) {
    const Program& program = step.program;
    for (const auto& [name, spec] : program.states) backend.write(name, startOf(step, name, spec));
    const std::unique_ptr<Executable> executable = backend.compile(program, step.batch.count);
    step.augmentation.offer(step.batch, backend);
    gather(step.batch, allRows(step.batch.count), backend, *executable);
    step.augmentation.apply({}, {}, backend, *executable, 1, 0);
    fillStepInputs(*executable, 1000, 1, 0.1);
    executable->run();

    Results results;
    auto& [forward, gradients, changes] = results;
    for (const auto& [name, tensor] : program.outputs) {
        const bool isGradient = program.gradients.contains(name);
        (isGradient ? gradients : forward)[isGradient ? "the gradient of " + inQuotes(name) : "the output"] =
            executable->output(name);
    }
    if (program.totals.contains(kLossTotal))
        forward["the loss"].values = {static_cast<float>(backend.totals().at(kLossTotal))};
    for (const auto& [name, tensor] : program.assignments) {
        Array& change = changes["the update of " + inQuotes(name)] = backend.read(name);
        const Array before = startOf(step, name, program.states.at(name));
        std::ranges::transform(change.values, before.values, change.values.begin(), std::minus());
    }
    return results;
}

double lengthOf(const std::vector<float>& values) {
    double squares = 0;
    for (const double value : values) squares += value * value;
    return std::sqrt(squares);
}

std::string difference(NamedArrays actual, const NamedArrays& expected, double tolerance) {
    double whole = 0;
    for (const auto& [name, array] : expected) whole = std::hypot(whole, lengthOf(array.values));
    if (!std::isfinite(whole)) return {};  // The network's own fault, which the run will report.
    for (const auto& [name, array] : expected) {
        std::vector<float>& errors = actual.at(name).values;
        std::ranges::transform(errors, array.values, errors.begin(), std::minus());
        if (!(lengthOf(errors) <= tolerance * (lengthOf(array.values) + kNoiseShare * whole) + 1e-6))
            return name;
    }
    return {};
}

}  // namespace

VerificationStep trainingStepOf(const Project& project, const TrainingData& data) {
    const Split& split = data.split;
    const int64_t count = std::min(project.training.batchSize(), split.trainingSamples());
    Rows rows =
        spelledOut({split.training.begin(), split.training.begin() + divideUp(count, split.run)}, split.run);
    rows.resize(count);
    const Schema schema = modelSchema(project, data.schema);
    return {trainingProgram(project, schema),
            {},
            viewOf(data.samples, rows),
            Augmentation(project.data, schema.inputs.front())};
}

std::string differenceIn(VerificationStep step, const OpenBackend& tested, const OpenBackend& trusted) {
    Program& program = step.program;
    const auto realOutputs = program.outputs;
    program.outputs.insert(program.gradients.begin(), program.gradients.end());
    const Precision precision = std::exchange(program.precision, Precision::F32);
    const Results expected = resultsOf(step, *trusted());
    const auto differenceAmong = [&](std::initializer_list<ResultKind> kinds, double tolerance) {
        const Results actual = resultsOf(step, *tested());
        for (const ResultKind kind : kinds) {
            if (std::string found = difference(actual[kind], expected[kind], tolerance); !found.empty())
                return found;
        }
        return std::string();
    };
    std::string found = differenceAmong({Forward, Gradients, Changes}, kTolerance);
    if (!found.empty() || (program.gradients.empty() && precision == Precision::F32)) return found;

    // Giving out the gradients changes the plan, so the real one runs too.
    program.outputs = realOutputs;
    program.precision = precision;
    if (precision == Precision::F32) return differenceAmong({Forward, Changes}, kTolerance);
    // In a narrow format, the gradients of a deep network stray too far to be judged.
    found = differenceAmong({Forward}, kNarrowFormatTolerance);
    return found.empty() ? found : fmt::format("{} in {}", found, nameOf(precision));
}

}  // namespace espalier
