#include "core/checks/checks.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "core/base/random.h"
#include "core/graph/functions.h"
#include "core/graph/gradient.h"
#include "core/graph/ops.h"
#include "core/runtime/reference_backend.h"

namespace espalier::checks {
namespace {

constexpr const char* kSum = "sum";

// Values lie on one grid and steps on a finer one, so both are exact as floats and no step crosses a kink.
constexpr double kGrid = 0x1p-17;
constexpr float kStep = 0x1p-20F;

Array randomArray(const std::string& name, const Shape& shape, double least, double most) {
    RandomSequence random(hashBytes(name));
    Array array{shape, std::vector<float>(elementCount(shape))};
    for (float& value : array.values)
        value = static_cast<float>(std::round(std::lerp(least, most, random.uniform()) / kGrid) * kGrid);
    return array;
}

/// All pairs and triples of `values`, through one function.
Array appliedTo(const std::vector<float>& values, const FunctionDefinition& function, Backend& backend) {
    Program program;
    std::vector<Tensor> operands;
    for (int index = 0; index < function.arity; ++index) {
        Shape shape(index + 1, 1);
        shape[0] = std::ssize(values);
        operands.push_back(input(*program.graph, std::to_string(index), shape));
    }
    program.outputs["y"] = map(function.function, operands);
    const auto executable = backend.compile(program, 1);
    for (int index = 0; index < function.arity; ++index)
        std::ranges::copy(values, executable->realInput(std::to_string(index)).begin());
    executable->run();
    return executable->output("y");
}

/// Two sums that differ in their last bits may round to neighbours in a format of 16 bits.
void allowForRounding(Array& actual, const Array& expected, Precision precision) {
    if (operandTypeOf(precision) == DType::Float32 || actual.shape != expected.shape) return;
    for (size_t index = 0; index < expected.values.size(); ++index) {
        const double a = actual.values[index], b = expected.values[index];
        const double between = rounded((a + b) / 2, precision);
        if (rounded(a, precision) == a && rounded(b, precision) == b && (between == a || between == b))
            actual.values[index] = expected.values[index];
    }
}

}  // namespace

CaseRun::CaseRun(const Case& tested) : batch(tested.batch) {
    Subject subject = tested.build();
    program = std::move(subject.program);
    Graph& graph = *program.graph;
    std::vector<std::string> names;
    std::vector<Tensor> operands;
    for (NodeId id = 0; id < graph.size(); ++id) {
        const Shape shape = bindBatch(graph[id].shape, batch);
        const auto* fed = graph[id].as<op::Input>();
        const auto* kept = graph[id].as<op::State>();
        if (fed != nullptr && graph[id].type == DType::Int32) {
            RandomSequence random(hashBytes(fed->name));
            std::generate_n(std::back_inserter(indices[fed->name]), elementCount(shape), [&] {
                return tested.indices[0] + random.below(tested.indices[1] - tested.indices[0]);
            });
        } else if (fed != nullptr && fed->name.ends_with(".values")) {
            inputs[fed->name] =
                randomArray(fed->name, shape, tested.least, tested.most);  // Data, with no gradient.
        } else if (fed != nullptr) {
            inputs[names.emplace_back(fed->name)] = randomArray(fed->name, shape, tested.least, tested.most);
            operands.push_back(graph.tensor(id));
        } else if (kept != nullptr && program.states.at(kept->name).role == StateSpec::Role::Parameter) {
            states[names.emplace_back(kept->name)] = randomArray(kept->name, shape, -1, 1);
            operands.push_back(graph.tensor(id));
        } else if (kept != nullptr) {
            states[kept->name] = randomArray(kept->name, shape, 0.5, 1.5);
        }
    }
    inputs[kWeights] = randomArray(kWeights, bindBatch(subject.result.shape(), batch), -1, 1);
    const Tensor total = program.totals[kSum] =
        sumAll(subject.result * input(graph, kWeights, subject.result.shape()));
    program.outputs["result"] = subject.result;
    const std::vector<Tensor> found = gradients(total, operands);
    for (size_t index = 0; index < names.size(); ++index) {
        program.outputs["gradient of " + names[index]] =
            found[index] ? found[index] : broadcast(scalar(total, 0), operands[index].shape());
    }
}

std::unique_ptr<Executable> CaseRun::load(Backend& backend) const {
    for (const auto& [name, value] : states) backend.write(name, value);
    std::unique_ptr<Executable> executable = backend.compile(program, batch);
    for (const auto& [name, value] : inputs) {
        const std::span<float> fed = executable->realInput(name);
        std::copy_n(value.values.begin(), fed.size(), fed.begin());
    }
    for (const auto& [name, values] : indices) {
        const std::span<int32_t> fed = executable->indexInput(name);
        std::copy_n(values.begin(), fed.size(), fed.begin());
    }
    return executable;
}

NamedArrays CaseRun::run(Backend& backend) const {
    const std::unique_ptr<Executable> executable = load(backend);
    executable->run();
    NamedArrays results;
    for (const auto& [name, tensor] : program.outputs) results[name] = executable->output(name);
    for (const auto& [name, value] : states) results[name] = backend.read(name);
    return results;
}

std::string checkGradients(const Case& tested) {
    CaseRun caseRun(tested);
    ReferenceBackend<double> backend;
    const NamedArrays results = caseRun.run(backend);
    caseRun.program.outputs.clear();
    caseRun.program.assignments.clear();
    const std::unique_ptr<Executable> executable = caseRun.load(backend);
    for (const NamedArrays* operands : {&caseRun.inputs, &caseRun.states}) {
        for (const auto& operand : *operands) {
            const std::string& name = operand.first;
            if (!results.contains("gradient of " + name)) continue;
            const auto sumWith = [&](size_t index, float step) {
                Array moved = operand.second;
                moved.values[index] += step;
                if (operands == &caseRun.states) backend.write(name, moved);
                const std::span<float> fed = executable->realInput(name);
                std::copy_n(moved.values.begin(), fed.size(), fed.begin());
                backend.setTotals({});
                executable->run();
                return backend.totals().at(kSum);
            };
            Array slopes = operand.second;
            for (size_t index = 0; index < slopes.values.size(); ++index) {
                slopes.values[index] =
                    static_cast<float>((sumWith(index, kStep) - sumWith(index, -kStep)) / (2 * kStep));
            }
            sumWith(0, 0);
            const std::string fault = compareWithExact(slopes, results.at("gradient of " + name), 1e-6);
            if (!fault.empty()) return fmt::format("gradient of {}: {}", name, fault);
        }
    }
    return {};
}

std::string checkAgreement(const Case& tested, Backend& backend, Precision precision) {
    CaseRun caseRun(tested);
    caseRun.program.precision = precision;
    // cuBLAS may use tf32 or not, and may round to it or cut. Tensor cores also add a little less exactly.
    const double tolerance = precision == Precision::F32 ? 1e-5 : precision == Precision::Tf32 ? 3e-3 : 1e-4;
    ReferenceBackend<double> reference;
    NamedArrays actual = caseRun.run(backend);
    for (const auto& [name, expected] : caseRun.run(reference)) {
        allowForRounding(actual.at(name), expected, precision);
        const std::string fault = compareWithExact(actual.at(name), expected, tolerance);
        if (!fault.empty()) return fmt::format("{}: {}", name, fault);
    }
    return {};
}

std::string checkAtTheEdges(Function function, Backend& backend) {
    const std::vector<float> values{NAN, INFINITY, -INFINITY, 0, 1000, -1000, 200,    -200, 88, -80, 9, -9, 1,
                                    -1,  0.35F,    -0.33F,    2, -3,   1e-4F, -1e-6F, 1e15F};
    const FunctionDefinition& definition = definitionOf(function);
    ReferenceBackend<float> reference;
    const Array expected = appliedTo(values, definition, reference);
    const Array actual = appliedTo(values, definition, backend);
    // Without fused multiply-add, a product that cancels keeps its rounding.
    const double slack = function == Function::MultiplyAdd ? 1e-6 : 1e-37;
    for (size_t index = 0; index < expected.values.size(); ++index) {
        const float a = actual.values[index];
        const float b = expected.values[index];
        const bool agrees = std::isfinite(b) ? std::abs(a - b) <= 2e-6 * std::abs(b) + slack
                                             : a == b || (std::isnan(a) && std::isnan(b));
        if (!agrees) return fmt::format("element {} of {} is {}, not {}", index, definition.name, a, b);
    }
    return {};
}

std::string compare(const Array& actual, const Array& expected, double tolerance, float leastScale) {
    if (actual.shape != expected.shape)
        return fmt::format("shape {}, not {}", describe(actual.shape), describe(expected.shape));
    float scale = leastScale;
    for (const float value : expected.values) {
        if (std::isfinite(value)) scale = std::max(scale, std::abs(value));
    }
    for (size_t index = 0; index < expected.values.size(); ++index) {
        const float a = actual.values[index];
        const float b = expected.values[index];
        const bool agrees =
            a == b || (std::isnan(a) && std::isnan(b)) || std::abs(a - b) <= tolerance * scale;
        if (!agrees) return fmt::format("element {} is {}, not {}", index, a, b);
    }
    return {};
}

std::string compareWithExact(const Array& actual, const Array& exact, double tolerance) {
    const bool cancels =
        std::ranges::all_of(exact.values, [](float value) { return std::abs(value) < 1e-12F; });
    return compare(actual, exact, tolerance, cancels ? 1 : 0);
}

}  // namespace espalier::checks
