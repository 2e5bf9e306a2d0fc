// Samples that are sequences of different lengths, padded at the end to [steps, features]. Layers get a mask
// with them, so that the padding changes no answer.
#pragma once

#include "core/inputs/input_kind.h"

namespace espalier {

struct SequenceInput : InputKind {
    static constexpr const char* kName = "sequence";

    /// For each sample, how many steps it has. At least one counts.
    static std::string lengthFeed(const InputSchema& input);

    std::vector<InputPort> ports(const InputSchema& input) const override;
    Preprocessed preprocess(Graph& graph, const InputSchema& input) const override;
    std::string description(const InputSchema& input) const override;
    std::string outline(const InputSchema& input) const override;
    void write(Json& /*json*/) const override {}
    void read(const Json& /*json*/) override {}

    bool operator==(const SequenceInput&) const = default;
};

}  // namespace espalier
