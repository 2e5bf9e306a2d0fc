// The composites that the CPU has kernels of its own for.
#pragma once

#include "core/cpu/kernels.h"
#include "core/cpu/planning/cuts.h"

namespace espalier::cpu {

struct CompositeKernel {
    CompositeKind kind;
    HostKernel (*prepare)(const op::Composite&, const Request&);
    /// Roughly, in additions.
    int64_t (*cost)(const Kernel&);
    /// Null if it cannot be part of a pipeline.
    Cut (*cut)(const Kernel&) = nullptr;
};

const CompositeKernel& kernelOf(CompositeKind kind);
std::vector<CompositeKind> keptComposites();

// Each does the composite's gradient too, if that is one.
HostKernel prepareLayerNorm(const op::Composite& op, const Request& request);
HostKernel prepareGelu(const op::Composite& op, const Request& request);
HostKernel prepareAttention(const op::Composite& op, const Request& request);
HostKernel prepareRecurrence(const op::Composite& op, const Request& request);
HostKernel prepareAdamW(const op::Composite& op, const Request& request);
/// With one more operand, the list from TouchedRows, its gradient has only those rows.
HostKernel prepareRowAdamax(const op::Composite& op, const Request& request);
/// Reads the parts of a row, each some numbers or the index of a one-hot run; `axes` has their widths. It
/// gives the indices and the factors of a sparse layer.
HostKernel prepareIndexLists(const op::Composite& op, const Request& request);
/// Reads what ScatterAdd does; `axes` has the table's rows. It gives those rows of the sum that are named, a
/// list of them after its length, and the sum of their squares.
HostKernel prepareTouchedRows(const op::Composite& op, const Request& request);

}  // namespace espalier::cpu
