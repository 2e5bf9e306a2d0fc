// All that a model gives for a sample: each head's prediction, the ends of its interval, and whether the
// sample is unfamiliar.
#pragma once

#include "core/project/network/lowering.h"

namespace espalier {

constexpr const char* kPredictionOutput = "prediction";

/// The prefix of a head's totals, metrics and outputs: empty for the first, and else "target.NAME.".
inline std::string prefixOf(const TargetSchema& target, const Schema& schema) {
    return target.field == schema.target.field ? "" : target.field + '.';
}

struct ModelOutput {
    enum class Kind { Prediction, Low, High, Unfamiliar, Anomaly };

    Kind kind;
    /// Its index among the schema's targets, and that target, which lies in the schema.
    size_t head;
    const TargetSchema* target;
    /// Its name in the prediction program, and in exports.
    std::string key, port;
    /// What it holds, as in "a probability for each class".
    std::string help;

    /// It is 0 or 1.
    bool isFlag() const { return kind == Kind::Unfamiliar || kind == Kind::Anomaly; }
    bool needsDoubles() const { return !isFlag() && target->needsDoubles(); }
};

/// The first head's prediction comes first.
std::vector<ModelOutput> outputsOf(const Schema& schema);

Tensor tensorOf(const ModelOutput& output, const LoweredNetwork& network, const Schema& schema);

/// [N, features]: what a sample's spread is told from. That is its prediction and, if they are few, its
/// inputs.
Tensor spreadFeatures(const Head& head, const Schema& schema);
/// The small network, with weights as in Intervals.
Tensor logSpread(Tensor features, const std::vector<Tensor>& weights);
/// How far the interval reaches to each side of the head's output. The head must have intervals.
Tensor reachOf(const Head& head, const Schema& schema);

}  // namespace espalier
