// The checks that a case is put through. Each returns what is wrong, or nothing.
#pragma once

#include "core/checks/cases.h"
#include "core/runtime/backend.h"

namespace espalier::checks {

/// The input that holds the random factors of the sum.
constexpr const char* kWeights = "weights of the sum";

/// A case with seeded operands, set up to give its result and the gradients of a random sum of it.
class CaseRun {
public:
    explicit CaseRun(const Case& tested);

    std::unique_ptr<Executable> load(Backend& backend) const;
    /// "result", "gradient of NAME" for each operand, and each state after the step.
    NamedArrays run(Backend& backend) const;

    Program program;
    int64_t batch;
    NamedArrays inputs, states;
    std::map<std::string, std::vector<int32_t>> indices;
};

/// Compares gradients with central differences, in double precision.
std::string checkGradients(const Case& tested);
/// Compares all that a case gives with the reference backend in double precision.
std::string checkAgreement(const Case& tested, Backend& backend, Precision precision = Precision::F32);
/// Compares a function with the reference, for all pairs or triples of NaN, infinities and extremes.
std::string checkAtTheEdges(Function function, Backend& backend);

/// Equal NaNs and infinities count as equal. The tolerance is relative to the largest finite value that is
/// expected, or to `leastScale` if that is larger.
std::string compare(const Array& actual, const Array& expected, double tolerance, float leastScale = 0);
/// As compare(), for results of the reference in double precision. Where terms cancel exactly, as in the
/// gradient of a bias before a batch norm, floats keep the terms' rounding. Such a result is held to the
/// scale of the operands.
std::string compareWithExact(const Array& actual, const Array& exact, double tolerance);

}  // namespace espalier::checks
