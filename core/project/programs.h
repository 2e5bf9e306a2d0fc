// The programs that a project is run as. Each throws the network's first error.
#pragma once

#include "core/project/lowering.h"

namespace espalier {

// The totals of training and evaluation, each summed over samples.
constexpr const char* kSamplesTotal = "samples";
constexpr const char* kLossTotal = "loss";
constexpr const char* kCorrectTotal = "correct";
constexpr const char* kSquaredErrorTotal = "squared_error";

constexpr const char* kPredictionOutput = "prediction";

Program trainingProgram(const Project& project, const Schema& schema);

/// The share of the whole batch that one member of a crew has.
constexpr const char* kShareInput = "step.share";
/// For each class, its share of the whole batch. It is read only if a loss weighs the classes.
constexpr const char* kClassSharesInput = "step.class_shares";
constexpr const char* kPooledValues = "step.pooled";

/// A training step in two parts. The first's output kPooledValues, summed over a crew, is the second's input.
struct PooledPrograms {
    Program ownPart, update;
    /// False if a layer reduces over the batch, so that one member must take all of it.
    bool isDivisible = true;
};
PooledPrograms pooledPrograms(const Project& project, const Schema& schema);

Program evaluationProgram(const Project& project, const Schema& schema);
/// With a `layer`, that layer's output takes the place of the prediction.
Program predictionProgram(const Project& project, const Schema& schema, const std::string& layer = {});

}  // namespace espalier
