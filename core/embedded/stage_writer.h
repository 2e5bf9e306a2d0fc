// Writes the C that computes one row of a stage.
#pragma once

#include "core/embedded/c_helpers.h"
#include "core/embedded/row_plan.h"

namespace espalier {

/// How the C reaches one of the program's inputs.
struct CFeed {
    /// Of a pointer to its values in order, or of a function that takes an index for each axis of a sample.
    std::string name;
    bool isFunction = false;
};

/// An array in flash.
struct CArray {
    enum class Holds { Floats, Levels, Sums, Factors, Table };

    /// Its values are that node's with the axes in this order. A table is of the node's result for each
    /// level.
    NodeId node;
    Holds holds;
    Axes order;

    std::string name() const;
    const char* type() const;
    int64_t bytes(const Graph& graph) const;

    auto operator<=>(const CArray&) const = default;
};

struct WrittenStage {
    std::string body;
    std::set<RowNeed> needs;
    /// Each with the layer that reads it.
    std::map<CArray, int> arrays;
    std::set<CHelper> helpers;
    /// Beside the arena.
    int64_t staticBytes = 0;
};

/// Throws for an operation that only training needs.
WrittenStage writeStage(const Staging& staging, size_t stage, const std::vector<StagePlace>& places,
                        const std::map<std::string, CFeed>& feeds);

/// A pointer to a stage's first value.
std::string addressOf(const Staging& staging, size_t stage, const std::vector<StagePlace>& places);
/// A FixedPoint as the helper takes it.
int32_t packedFactor(double factor);

}  // namespace espalier
