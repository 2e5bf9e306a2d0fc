#include "core/embedded/stage_memory.h"

#include "core/graph/ops.h"

namespace espalier {
namespace {

const char* arenaOf(Element element) {
    return element == Element::Float  ? "arena.floats"
           : element == Element::Int8 ? "arena.levels"
                                      : "arena.sums";
}

}  // namespace

Index flatIndex(const Subscripts& at, const Shape& shape, const Axes& order) {
    Index flat;
    for (const int axis : order) flat = flat * shape[axis] + at[axis];
    return flat;
}

Address StageMemory::storedAt(NodeId id, Subscripts at) const {
    const size_t index = staging_.stageOf.at(id);
    const Stage& stage = staging_.stages[index];
    const StagePlace& place = places_[index];
    Address address{arenaOf(staging_.nodes[id].element)};
    if (place.ringRows > 0) {
        address.row = std::exchange(at[staging_.nodes[id].rowAxis], {});
        std::tie(address.rows, address.rowLength) = std::pair(place.ringRows, stage.elements / stage.rows);
    }
    address.index = flatIndex(at, graph_[id].shape, stage.order) + place.offset / stage.elementBytes;
    return address;
}

void StageMemory::need(NodeId id, const Subscripts& at) {
    const size_t stage = staging_.stageOf.at(id);
    const int axis = staging_.nodes[id].rowAxis;
    if (axis == kNoAxis || at.empty() || at[axis].factorOf(kRow) <= 0) {
        written_.needs.insert({stage, 0, 0, staging_.stages[stage].rows - 1});
    } else {
        const auto [first, last] = code_.rangeOf(at[axis]);
        written_.needs.insert({stage, at[axis].factorOf(kRow), first, last});
    }
}

std::string StageMemory::arrayOf(NodeId id, CArray::Holds holds, Axes order) {
    const CArray array{id, holds, order.empty() ? allAxes(graph_[id].shape.size()) : std::move(order)};
    written_.arrays.emplace(array, layer);
    return array.name();
}

std::optional<Subscripts> StageMemory::sourceOf(NodeId id, const Subscripts& at, size_t operand) const {
    const Node& node = graph_[id];
    const Shape& shape = graph_[node.inputs[operand]].shape;
    if (node.as<op::Reshape>() != nullptr && !keepsAxes(shape, node.shape)) return std::nullopt;
    Subscripts source(shape.size());
    for (const int axis : allAxes(at.size())) {
        if (const int own = operandAxis(graph_, id, operand, axis); own != kNoAxis) source[own] = at[axis];
    }
    if (const auto* slice = node.as<op::Slice>())
        source[slice->axis] = source[slice->axis] * slice->step + slice->start;
    return source;
}

std::optional<Address> StageMemory::locate(const NodeCell& cell) {
    const Node& node = graph_[cell.node];
    const StagedNode& own = staging_.nodes[cell.node];
    const Axes plain = allAxes(node.shape.size());
    if (own.isFixed) {
        if (uniformValue(node)) return std::nullopt;
        return Address{arrayOf(cell.node, cell.holds, cell.order),
                       flatIndex(cell.at, node.shape, cell.order.empty() ? plain : cell.order)};
    }
    if (own.isStored && cell.node != stage_.node) {
        need(cell.node, cell.at);
        return storedAt(cell.node, cell.at);
    }
    if (const auto* input = node.as<op::Input>(); input != nullptr && !feeds_.at(input->name).isFunction)
        return Address{feeds_.at(input->name).name, flatIndex(cell.at, node.shape, plain)};
    if (!isView(node)) return std::nullopt;
    const NodeId source = node.inputs[0];
    if (const std::optional<Subscripts> at = sourceOf(cell.node, cell.at))
        return locate({source, *at, cell.holds});
    const StagedNode& whole = staging_.nodes[source];
    if (whole.isStored ? !whole.isPlain : graph_[source].as<op::Input>() == nullptr) return std::nullopt;
    std::optional<Address> start = locate({source, Subscripts(graph_[source].shape.size())});
    if (start) start->index = start->index + flatIndex(cell.at, node.shape, plain);
    return start;
}

std::string addressOf(const Staging& staging, size_t stage, const std::vector<StagePlace>& places) {
    const Stage& own = staging.stages[stage];
    return fmt::format("({} + {})", arenaOf(staging.nodes[own.node].element),
                       places[stage].offset / own.elementBytes);
}

}  // namespace espalier
