// Replaces blocks by the layers in them, so that nothing after it need know of blocks.
#pragma once

#include "core/project/network/blocks.h"

namespace espalier {

/// The layer `conv` in the second repeat of `stage` is `stage.1.conv`, and comes before `stage`. That, and
/// each of the block's inputs, stays as a layer of kBlockType that passes its one input on.
struct Expansion {
    std::vector<Layer> layers;
    /// By index: why a layer cannot be built.
    std::map<int, std::string> faults;
};

Expansion expandBlocks(const Fragment& fragment);

/// Of an expanded layer.
inline bool passesThrough(const Layer& layer) { return layer.bypass || layer.isBlock(); }
inline bool countsAsLoss(const Layer& layer) { return !layer.bypass && isLoss(layer); }

/// For "stage.1.conv": "stage", "conv".
Names pathOf(std::string_view expandedName);
/// For "stage", "conv": "stage.0.conv".
std::string firstRepeatOf(const Names& path);

}  // namespace espalier
