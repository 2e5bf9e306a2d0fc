// How samples reach the network and how its outputs become predictions. It is fitted on training samples
// only, and is part of the model.
#pragma once

#include <algorithm>

#include "core/inputs/input.h"
#include "core/tasks/task.h"

namespace espalier {

/// The field of the samples' weights.
constexpr const char* kWeightField = "sample.weight";

struct Schema {
    std::vector<InputSchema> inputs;
    /// Of the first head, which results and exports show.
    TargetSchema target;
    /// Columns that are copied to predictions, to say which row is which.
    Names idColumns;
    /// Of further heads. Each has a task, a loss and metrics of its own.
    std::vector<TargetSchema> furtherTargets;
    /// The column that says how much each sample counts in the loss. Its scale gives the weights a mean of 1.
    std::optional<ColumnSchema> weight;
    /// The layers whose outputs come with the samples, as the frozen ones before them have been run already.
    /// It is never stored.
    Names precomputed;

    /// The first head's, and then the further ones'.
    std::vector<const TargetSchema*> targets() const {
        std::vector all{&target};
        for (const TargetSchema& further : furtherTargets) all.push_back(&further);
        return all;
    }
    /// As it was when the data was read.
    Schema uncalibrated() const {
        Schema plain = *this;
        plain.target.calibration = {};
        for (TargetSchema& further : plain.furtherTargets) further.calibration = {};
        return plain;
    }
    const Task& task() const { return *target.task; }
    /// The one that curves show.
    const Metric& metric() const { return task().metrics().front(); }
    /// Samples of [channels, height, width].
    bool hasPictures() const { return inputs.size() == 1 && inputs.front().shape.size() == 3; }
    bool hasText() const { return inputs.size() == 1 && !textsOf(inputs.front()).empty(); }
    bool isText(const std::string& column) const {
        return std::ranges::count(textsOf(inputs.front()), column, &ColumnSchema::name) > 0;
    }
    bool operator==(const Schema&) const = default;
};

std::string formatSchema(const Schema& schema);
Schema parseSchema(std::string_view text);

}  // namespace espalier
