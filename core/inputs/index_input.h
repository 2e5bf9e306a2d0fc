// Samples that are lists of indices, padded with -1: the few features of very many that are not zero.
#pragma once

#include "core/inputs/input_kind.h"

namespace espalier {

struct IndexInput : InputKind {
    static constexpr const char* kName = "indices";

    /// Indices lie below this.
    int64_t features;
    /// Whether each index comes with a number.
    bool valued;

    explicit IndexInput(int64_t count = 0, bool hasValues = false) : features(count), valued(hasValues) {}

    static std::string valuesFeed(const InputSchema& input);

    std::vector<InputPort> ports(const InputSchema& input) const override;
    Preprocessed preprocess(Graph& graph, const InputSchema& input) const override;
    std::string description(const InputSchema& input) const override;
    std::string outline(const InputSchema& input) const override;
    void write(Json& json) const override;
    void read(const Json& json) override;
    InputTraits traits() const override { return {.vocabulary = features}; }

    bool operator==(const IndexInput&) const = default;
};

}  // namespace espalier
