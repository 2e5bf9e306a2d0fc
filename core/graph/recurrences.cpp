// The composites LSTM and GRU, whose expansions are unrolled over the steps.
#include "core/graph/composites.h"

namespace espalier {
namespace {

/// By halves, since the gradient of each slice is as large as what it was cut from.
void cutIntoSteps(Tensor sequence, std::vector<Tensor>& steps) {
    const int64_t count = sequence.shape()[1];
    if (count == 1) {
        steps.push_back(reshape(sequence, {kBatch, sequence.shape()[2]}));
        return;
    }
    cutIntoSteps(slice(sequence, 1, 0, count / 2), steps);
    cutIntoSteps(slice(sequence, 1, count / 2, count - count / 2), steps);
}

struct RecurrentState {
    Tensor hidden, cell;
};

Tensor gate(Tensor gates, int64_t index, const RecurrentState& state) {
    const int64_t units = state.hidden.shape()[1];
    return slice(gates, 1, index * units, units);
}

/// A cell takes the step's own share of all gates, the hidden state's share, and the state so far.
RecurrentState lstmCell(Tensor own, Tensor carried, const RecurrentState& before) {
    const Tensor gates = own + carried;
    const Tensor kept = sigmoid(gate(gates, 1, before)) * before.cell;
    const Tensor opened = sigmoid(gate(gates, 0, before));
    const Tensor cell = kept + opened * tanh(gate(gates, 2, before));
    const Tensor shown = sigmoid(gate(gates, 3, before));
    return {shown * tanh(cell), cell};
}

RecurrentState gruCell(Tensor own, Tensor carried, const RecurrentState& before) {
    const Tensor gates = own + carried;
    const Tensor reset = sigmoid(gate(gates, 0, before));
    const Tensor recalled = reset * gate(carried, 2, before);
    const Tensor fresh = tanh(gate(own, 2, before) + recalled);
    const Tensor update = sigmoid(gate(gates, 1, before));
    return {fresh + update * (before.hidden - fresh), {}};
}

}  // namespace

Tensor recurrence(CompositeKind cell, Tensor sequence, const RecurrentWeights& weights, bool givesEveryStep) {
    const int64_t units = weights.hidden.shape()[1];
    std::vector<Tensor> steps;
    const std::vector operands{sequence, weights.input, weights.hidden, weights.inputBias,
                               weights.hiddenBias};
    const std::vector<Tensor> own = standIns(operands);
    cutIntoSteps(linear(own[0], own[1], own[3]), steps);
    const Tensor zeros = broadcast(scalar(sequence, 0), {kBatch, units});
    RecurrentState state{zeros, zeros};
    for (Tensor& step : steps) {
        const Tensor carried = linear(state.hidden, own[2], own[4]);
        state = cell == CompositeKind::Lstm ? lstmCell(step, carried, state) : gruCell(step, carried, state);
        step = reshape(state.hidden, {kBatch, 1, units});
    }
    const Shape notes{kBatch, sequence.shape()[1], recurrenceNotes(sequence.shape()[2], units)};
    return composite(
               {.kind = cell, .givesEveryStep = givesEveryStep}, operands,
               {givesEveryStep ? concat(steps, 1) : state.hidden, broadcast(scalar(sequence, 0), notes)})
        .front();
}

}  // namespace espalier
