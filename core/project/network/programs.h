// The programs that a project is run as. Each throws the network's first error.
#pragma once

#include "core/project/network/lowering.h"

namespace espalier {

// The totals of training and evaluation, each summed over samples.
constexpr const char* kSamplesTotal = "samples";
constexpr const char* kLossTotal = "loss";
/// The prefix of a head's totals, metrics and outputs: empty for the first, and else "target.NAME.".
inline std::string prefixOf(const TargetSchema& target) {
    return target.field == kTargetField ? "" : target.field + '.';
}

constexpr const char* kPredictionOutput = "prediction";

Program trainingProgram(const Project& project, const Schema& schema);

/// The share of the whole batch that one rank has.
constexpr const char* kShareInput = "step.share";
/// For each class, its share of the whole batch. It is read only if a loss weighs the classes.
constexpr const char* kClassSharesInput = "step.class_shares";
constexpr const char* kReducedValues = "step.pooled";

/// A training step in two parts. The first's output kReducedValues, summed over the ranks, is the second's
/// input.
struct DistributedPrograms {
    Program ownPart, update;
    /// False if a layer reduces over the batch, so that one rank must take all of it.
    bool isDivisible = true;
};
DistributedPrograms distributedPrograms(const Project& project, const Schema& schema);

/// False if a layer reduces over the batch, so that results depend on how samples are batched.
bool treatsSamplesApart(const Project& project);

Program evaluationProgram(const Project& project, const Schema& schema);
/// With a `layer`, that layer's output takes the place of the prediction.
Program predictionProgram(const Project& project, const Schema& schema, const std::string& layer = {});

}  // namespace espalier
