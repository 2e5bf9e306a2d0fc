// Samples that are arrays of numbers, such as signals.
#pragma once

#include "core/inputs/input_kind.h"

namespace espalier {

struct ArrayInput : InputKind {
    static constexpr const char* kName = "raw";

    /// The scaling of each channel, as they may be in different units. Empty for none.
    std::vector<ColumnSchema> channels;

    std::vector<InputPort> ports(const InputSchema& input) const override;
    Preprocessed preprocess(Graph& graph, const InputSchema& input) const override;
    std::string description(const InputSchema& input) const override;
    std::string outline(const InputSchema& input) const override;
    void write(Json& json) const override;
    void read(const Json& json) override;
    std::vector<InputVariable> variables(const InputSchema& input) const override;
    std::vector<int32_t> variableOfFeatures(const InputSchema& input) const override;
    ChannelScaling channelScaling() const override;

    bool operator==(const ArrayInput&) const = default;
};

}  // namespace espalier
