// Lays the stages out in one arena. Neighbouring stages may run together, row by row, and a value that only
// they read then keeps just the rows that are still needed, in a ring.
#pragma once

#include "core/embedded/stages.h"

namespace espalier {

/// For its row r, a stage reads these rows of another, from stride × r + first to stride × r + last.
struct RowNeed {
    size_t stage;
    int64_t stride, first, last;

    auto operator<=>(const RowNeed&) const = default;
};

using RowNeeds = std::vector<std::set<RowNeed>>;

struct StagePlace {
    /// Stages of one group run together.
    size_t group = 0;
    /// 0 if all its rows are kept.
    int64_t ringRows = 0;
    int64_t offset = 0, bytes = 0;
};

struct RowPlan {
    std::vector<StagePlace> places;
    int64_t arenaBytes = 0;
    /// The stage with the most memory at the moment when most is in use.
    size_t peakStage = 0;
};

/// The `kept` nodes last to the end.
RowPlan planRows(const Staging& staging, const RowNeeds& needs, const std::vector<NodeId>& kept);

}  // namespace espalier
