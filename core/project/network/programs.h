// The programs that a project is run as. Each throws the network's first error.
#pragma once

#include "core/project/network/lowering.h"
#include "core/project/network/outputs.h"

namespace espalier {

// The totals of training and evaluation, each summed over samples.
constexpr const char* kSamplesTotal = "samples";
constexpr const char* kLossTotal = "loss";

Program trainingProgram(const Project& project, const Schema& schema);

/// The share of the whole batch that one rank has.
constexpr const char* kShareInput = "step.share";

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
/// The same, for a backend that is training.
Program validationProgram(const Project& project, const Schema& schema);
/// It has each of the model's outputs. With a `layer`, that layer's output is the only one, in the
/// prediction's place.
Program predictionProgram(const Project& project, const Schema& schema, const std::string& layer = {});

}  // namespace espalier
