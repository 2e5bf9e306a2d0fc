#include "core/steps/verification.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/base/text.h"
#include "core/project/network/programs.h"
#include "core/steps/stepper.h"

namespace espalier {
namespace {

constexpr size_t kMostRows = 8;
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

Results resultsOf(const VerificationStep& step, Backend& backend) {
    const Program& program = step.program;
    for (const auto& [name, spec] : program.states) backend.write(name, startOf(step, name, spec));
    const auto rows = step.rows.first(std::min(kMostRows, step.rows.size()));
    const std::unique_ptr<Executable> executable = backend.compile(program, std::ssize(rows));
    keepOn(backend, step.samples);
    gather(step.samples, rows, backend, *executable);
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

std::string differenceIn(VerificationStep step, const OpenBackend& tested, const OpenBackend& trusted) {
    Program& program = step.program;
    program.outputs.insert(program.gradients.begin(), program.gradients.end());
    const Precision precision = std::exchange(program.precision, Precision::F32);
    const Results expected = resultsOf(step, *trusted());
    const Results actual = resultsOf(step, *tested());
    for (size_t kind = 0; kind < expected.size(); ++kind) {
        std::string found = difference(actual[kind], expected[kind], kTolerance);
        if (!found.empty()) return found;
    }
    if (precision == Precision::F32) return {};
    // In a narrow format, the gradients of a deep network stray too far to be judged.
    program.precision = precision;
    const std::string found = difference(resultsOf(step, *tested())[0], expected[0], kNarrowFormatTolerance);
    return found.empty() ? found : fmt::format("{} in {}", found, nameOf(precision));
}

}  // namespace espalier
