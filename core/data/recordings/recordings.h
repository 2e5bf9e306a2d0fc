// Recordings of several channels in memory, each of its own length.
#pragma once

#include "core/data/source.h"
#include "core/data/table/table.h"

namespace espalier {

struct Recordings {
    static constexpr int64_t kMostSteps = 100'000, kMostChannels = 10'000;

    Names channels;
    /// Step after step of each recording in turn. NaN is a missing value.
    std::vector<float> values;
    /// In steps: where each begins, and where the last ends.
    Integers starts{0};
    /// For those that have a column of times: the usual time from step to step.
    Numbers paces;
    /// A row for each. Its first column names it.
    Table labels;
    /// Among the labels' columns.
    std::vector<size_t> targets;
    std::optional<size_t> group;
    /// They are consecutive pieces of a log, with too few logs to hold some out.
    bool areInTime = false;

    int32_t count() const { return static_cast<int32_t>(starts.size() - 1); }
    int64_t lengthOf(int32_t index) const { return starts[index + 1] - starts[index]; }
    std::span<const float> stepsOf(int32_t index) const {
        return std::span(values).subspan(starts[index] * channels.size(), lengthOf(index) * channels.size());
    }
    /// Ends the recording whose values were appended last.
    void close() { starts.push_back(std::ssize(values) / std::ssize(channels)); }
};

/// As a float. Throws if it is too large for one.
float recordedValue(double value);

}  // namespace espalier
