// What all backends do with the states that they hold: find them, and change their layout.
#pragma once

#include "core/base/error.h"
#include "core/runtime/compiler.h"

namespace espalier {

/// Calls `visit(index in an Array, offset in storage)` for each element.
template <class Visit>
void forEachStored(const Shape& shape, bool channelsLast, Visit visit) {
    const Shape full = padRank(shape, 1);
    const Axes order = channelsLast ? storageOrder(full.size()) : allAxes(full.size());
    Shape rows = permuted(full, order);
    Strides strides = permuted(denseStrides(full), order);
    const int64_t length = rows.back();
    const int64_t step = strides.back();
    rows.pop_back();
    strides.pop_back();
    // Some rows at a time, so that both sides use whole cache lines.
    std::array<int64_t, 32> starts{};
    for (int64_t first = 0, count = elementCount(rows); first < count; first += std::ssize(starts)) {
        const int64_t some = std::min(std::ssize(starts), count - first);
        for (int64_t row = 0; row < some; ++row) starts[row] = offsetOf(first + row, rows, strides);
        for (int64_t index = 0; index < length; ++index) {
            for (int64_t row = 0; row < some; ++row)
                visit(starts[row] + index * step, (first + row) * length + index);
        }
    }
}

template <class State>
const State& stateNamed(const std::map<std::string, State>& states, const std::string& name) {
    const auto found = states.find(name);
    if (found == states.end()) throw Error("the network needs the tensor \"{}\", which is not stored.", name);
    return found->second;
}

template <class State>
const State& stateFor(const std::map<std::string, State>& states, const Buffer& buffer) {
    const State& state = stateNamed(states, buffer.name);
    if (elementCount(state.shape) != buffer.elements) {
        throw Error("the stored tensor \"{}\" has {} values, but the network needs {}.", buffer.name,
                    elementCount(state.shape), buffer.elements);
    }
    return state;
}

}  // namespace espalier
