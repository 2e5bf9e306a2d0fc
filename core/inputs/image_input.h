// Samples that are pictures: [channels, height, width], with levels from 0 to 1.
#pragma once

#include "core/inputs/input_kind.h"

namespace espalier {

struct ImageInput : InputKind {
    static constexpr const char* kName = "image";

    /// Over all pixels of the training pictures.
    double mean = 0, deviation = 1;
    /// Whether pictures of other sizes are stretched to the shape.
    bool resized = false;

    std::vector<InputPort> ports(const InputSchema& input) const override;
    Preprocessed preprocess(Graph& graph, const InputSchema& input) const override;
    std::string description(const InputSchema& input) const override;
    std::string outline(const InputSchema& input) const override;
    void write(Json& json) const override;
    void read(const Json& json) override;
    ChannelScaling channelScaling() const override { return {{mean}, {deviation}}; }
    std::map<std::string, std::string> metadata(const InputSchema& input) const override;

    bool operator==(const ImageInput&) const = default;
};

}  // namespace espalier
