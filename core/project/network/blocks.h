// What a block looks like from outside: a type of layer, with inputs and settings.
#pragma once

#include "core/layers/layer.h"
#include "core/project/project.h"

namespace espalier {

/// Of a network, before and after its blocks are expanded.
constexpr size_t kMostLayers = 100'000;

/// The definitions of layers, be they from the catalogue or blocks. It refers to the blocks, which must pass
/// checkNesting() and stay as they are.
class Definitions {
public:
    explicit Definitions(const Blocks& blocks) : blocks_(&blocks) {}

    const LayerDefinition& of(const Layer& layer) const;
    /// It has no function to build with, as blocks are expanded first.
    const LayerDefinition& ofBlock(const std::string& name) const;

private:
    const Blocks* blocks_;
    mutable std::map<std::string, LayerDefinition> made_;
};

/// Throws an Error that suggests the nearest name.
const Block& blockNamed(const Blocks& blocks, const std::string& name);
/// Throws if a block uses one that is missing, holds itself, or is nested too deeply.
void checkNesting(const Blocks& blocks);
/// Whether every use of a block has a key of this name, so that its own settings cannot.
bool isKeyOfEveryBlock(std::string_view name);

/// The layer that is the block's result; empty if it has none.
std::string outputOf(const Block& block);
/// Those that these layers use, directly or not.
Blocks blocksUsedBy(const std::vector<Layer>& network, const Blocks& blocks);

/// Whether its type is a loss, bypassed or not.
bool isLoss(const Layer& layer);

}  // namespace espalier
