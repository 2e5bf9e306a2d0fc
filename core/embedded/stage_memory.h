// Where the values that a stage reads and writes lie: in the arena, in flash or in an input.
#pragma once

#include "core/embedded/c_block.h"
#include "core/embedded/stage_writer.h"

namespace espalier {

/// Where a value lies in memory.
struct Address {
    std::string array;
    Index index;
    /// In a ring: its row, and the rows and the length of each.
    Index row;
    int64_t rows = 0, rowLength = 0;

    std::string text() const {
        return fmt::format(
            "{}[{}{}]", array, index.text(),
            rows > 1 ? fmt::format(" + (long)((unsigned long)({}) % {}) * {}", row.text(), rows, rowLength)
                     : "");
    }
};

/// One element of a node. If it is fixed, it is wanted in this form.
struct NodeCell {
    NodeId node;
    Subscripts at;
    CArray::Holds holds = CArray::Holds::Floats;
    Axes order;
};

Index flatIndex(const Subscripts& at, const Shape& shape, const Axes& order);

/// Notes in `written` each array and each row of another stage that it is asked for.
class StageMemory {
public:
    StageMemory(const Staging& staging, size_t stage, const std::vector<StagePlace>& places,
                const std::map<std::string, CFeed>& feeds, const CBlock& code, WrittenStage& written)
        : staging_(staging),
          graph_(staging.graph),
          stage_(staging.stages[stage]),
          places_(places),
          feeds_(feeds),
          code_(code),
          written_(written) {}

    Address storedAt(NodeId id, Subscripts at) const;
    /// None if the value has to be computed.
    std::optional<Address> locate(const NodeCell& cell);
    /// The operand's element behind one of a view or an element-wise function. None for a reshape that joins
    /// or parts axes.
    std::optional<Subscripts> sourceOf(NodeId id, const Subscripts& at, size_t operand = 0) const;
    void need(NodeId id, const Subscripts& at);
    std::string arrayOf(NodeId id, CArray::Holds holds, Axes order);

    /// The one that arrays are counted for.
    int layer = kNoLayer;

private:
    const Staging& staging_;
    const Graph& graph_;
    const Stage& stage_;
    const std::vector<StagePlace>& places_;
    const std::map<std::string, CFeed>& feeds_;
    const CBlock& code_;
    WrittenStage& written_;
};

}  // namespace espalier
