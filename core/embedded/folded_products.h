// A dense layer or a convolution, with what can be folded into it, and its weights as 8-bit levels.
#pragma once

#include <optional>

#include "core/graph/program.h"

namespace espalier {

struct FoldedProduct {
    NodeId product;
    /// The batch norms, factors, reshapes and the clamp that follow it, in order.
    std::vector<NodeId> followers;
    bool isDense = false;
    /// Its weights are all one, and it is in integers only if its input is.
    bool hasNoWeights = false;
    Window window;
    Shape weightShape;

    NodeId end() const { return followers.empty() ? product : followers.back(); }
};

/// `readers` gives each node's, with kNoNode for one that must not be folded. None unless it is a product
/// with stored weights, an average pooling, or a picture's batch norm, which counts as a depthwise
/// convolution.
std::optional<FoldedProduct> foldedProductAt(const Graph& graph, NodeId id,
                                             const std::vector<std::vector<NodeId>>& readers);

struct WeightLevels {
    /// From -127 to 127.
    Array levels;
    /// For each output. A bias counts in the product of the two steps.
    Numbers steps, biases, sums;
    /// Whether some input would take a sum past 32 bits.
    bool overflows = false;
};

/// The input and the result are held divided by these, channel by channel. Empty for ones.
struct ChannelScales {
    Numbers input, result;
};

/// With no `weights`, there are no levels, and the rest is made up.
WeightLevels weightLevelsOf(const Graph& graph, const FoldedProduct& folded, const NamedArrays& weights,
                            double inputStep, const ChannelScales& scales);

}  // namespace espalier
