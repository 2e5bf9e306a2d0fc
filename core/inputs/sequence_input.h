// Samples that are sequences of different lengths, padded at the end to [steps, features]. Layers get a mask
// with them, so that the padding changes no answer.
#pragma once

#include "core/inputs/column.h"
#include "core/inputs/input_kind.h"

namespace espalier {

struct SequenceInput : InputKind {
    static constexpr const char* kName = "sequence";

    /// The name and the scaling of each feature. Empty for none.
    std::vector<ColumnSchema> channels;
    /// The usual time from step to step, in the unit of the training data. 0 if it had no times.
    double pace = 0;
    /// For a sound, which has one channel from -1 to 1: its steps in a second. Else 0.
    int64_t sampleRate = 0;

    /// For each sample, how many steps it has. At least one counts.
    static std::string lengthFeed(const InputSchema& input);

    std::vector<InputPort> ports(const InputSchema& input) const override;
    Preprocessed preprocess(Graph& graph, const InputSchema& input) const override;
    std::string description(const InputSchema& input) const override;
    std::string outline(const InputSchema& input) const override;
    void write(Json& json) const override;
    void read(const Json& json) override;
    InputTraits traits() const override { return {.isRecording = true, .sampleRate = sampleRate}; }
    std::map<std::string, std::string> metadata(const InputSchema& input) const override;

    Names channelNames() const;

    bool operator==(const SequenceInput&) const = default;
};

}  // namespace espalier
