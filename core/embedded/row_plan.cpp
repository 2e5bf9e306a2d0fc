#include "core/embedded/row_plan.h"

#include <algorithm>
#include <bit>

namespace espalier {
namespace {

constexpr size_t kMostInAGroup = 10;

class RowPlanner {
public:
    RowPlanner(const Staging& staging, const RowNeeds& needs, const std::vector<NodeId>& kept)
        : stages_(staging.stages),
          needs_(needs),
          lastReader_(stages_.size()),
          canBeRing_(stages_.size()),
          done_(stages_.size()),
          rings_(stages_.size()) {
        for (size_t index = 0; index < stages_.size(); ++index) {
            lastReader_[index] = index;
            canBeRing_[index] = stages_[index].rows > 1 && !stages_[index].sumsRows &&
                                !staging.nodes[stages_[index].node].isPlain;
            for (const RowNeed& need : needs[index]) {
                lastReader_[need.stage] = index;
                if (need.stride == 0) canBeRing_[need.stage] = false;
            }
        }
        for (const NodeId node : kept) lastReader_[staging.stageOf.at(node)] = stages_.size();
    }

    RowPlan run() {
        // For each number of stages: the least peak, and where its last group begins.
        std::vector<std::pair<int64_t, size_t>> best(stages_.size() + 1, {INT64_MAX, 0});
        best[0].first = 0;
        for (size_t end = 1; end <= stages_.size(); ++end) {
            for (size_t count = 1; count <= std::min(end, kMostInAGroup); ++count) {
                const size_t first = end - count;
                if (first + 1 < end && stages_[first].rows == 1) break;
                const int64_t peak = std::max(best[first].first, bytesInUse(first, end));
                if (peak < best[end].first) best[end] = {peak, first};
            }
        }
        RowPlan plan{std::vector<StagePlace>(stages_.size())};
        int64_t most = -1;
        for (size_t end = stages_.size(); end > 0; end = best[end].second) {
            const size_t first = best[end].second;
            const int64_t bytes = bytesInUse(first, end);
            for (size_t index = first; index < end; ++index)
                plan.places[index] = {first, rings_[index], 0, bytesOf(index, first)};
            if (bytes <= most) continue;
            most = bytes;
            plan.peakStage = first;
            for (size_t index = 0; index < end; ++index) {
                if (lastReader_[index] >= first && bytesOf(index, first) > bytesOf(plan.peakStage, first))
                    plan.peakStage = index;
            }
        }
        assignOffsets(plan);
        return plan;
    }

private:
    int64_t bytesOf(size_t index, size_t first) const {
        const Stage& stage = stages_[index];
        const int64_t elements = index >= first && rings_[index] > 0
                                     ? stage.elements / stage.rows * rings_[index]
                                     : stage.elements;
        return roundUp(elements * stage.elementBytes, 4);
    }

    /// While the stages from `first` to before `end` run as a group. It leaves their rings in `rings_`.
    int64_t bytesInUse(size_t first, size_t end) {
        for (size_t index = first; index < end; ++index) {
            done_[index] = 0;
            rings_[index] = canBeRing_[index] && lastReader_[index] < end ? 1 : 0;
        }
        for (size_t index = first; index < end && first + 1 < end; ++index) {
            if (rings_[index] == 0) pull(index, stages_[index].rows, first);
        }
        int64_t bytes = 0;
        for (size_t index = 0; index < end; ++index) {
            const Stage& stage = stages_[index];
            // Short rows are read one by one, and a power of two spares each a division.
            if (index >= first && rings_[index] > 0 && stage.elements / stage.rows < 8)
                rings_[index] = std::min(
                    stage.rows, static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(rings_[index]))));
            if (index >= first || lastReader_[index] >= first) bytes += bytesOf(index, first);
        }
        return bytes;
    }

    /// As the C does it.
    void pull(size_t index, int64_t end, size_t first) {
        for (int64_t& row = done_[index]; row < std::min(end, stages_[index].rows); ++row) {
            for (const RowNeed& need : needs_[index]) {
                if (need.stage >= first) pull(need.stage, need.stride * row + need.last + 1, first);
            }
            for (const RowNeed& need : needs_[index]) {
                if (int64_t& ring = rings_[need.stage]; need.stage >= first && ring > 0)
                    ring = std::max(ring,
                                    done_[need.stage] - std::max<int64_t>(0, need.stride * row + need.first));
            }
        }
    }

    /// The largest first, each in the lowest gap that is free for all its life.
    void assignOffsets(RowPlan& plan) const {
        std::vector<StagePlace>& places = plan.places;
        const auto lastGroup = [&](size_t index) {
            return lastReader_[index] < places.size() ? places[lastReader_[index]].group : places.size();
        };
        Axes order = allAxes(places.size());
        std::ranges::stable_sort(order, std::greater(), [&](int index) { return places[index].bytes; });
        for (size_t placed = 0; placed < order.size(); ++placed) {
            StagePlace& own = places[order[placed]];
            std::vector<std::pair<int64_t, int64_t>> taken;
            for (const int other : std::span(order).first(placed)) {
                if (places[other].group <= lastGroup(order[placed]) && own.group <= lastGroup(other))
                    taken.emplace_back(places[other].offset, places[other].bytes);
            }
            std::ranges::sort(taken);
            for (const auto& [offset, bytes] : taken) {
                if (offset < own.offset + own.bytes) own.offset = std::max(own.offset, offset + bytes);
            }
            plan.arenaBytes = std::max(plan.arenaBytes, own.offset + own.bytes);
        }
    }

    const std::vector<Stage>& stages_;
    const RowNeeds& needs_;
    std::vector<size_t> lastReader_;
    std::vector<bool> canBeRing_;
    Integers done_, rings_;
};

}  // namespace

RowPlan planRows(const Staging& staging, const RowNeeds& needs, const std::vector<NodeId>& kept) {
    return RowPlanner(staging, needs, kept).run();
}

}  // namespace espalier
