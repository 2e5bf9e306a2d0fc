// Turns each kernel of a channels-last plan into commands. Nothing here calls CUDA.
#pragma once

#include <functional>

#include "core/runtime/backend.h"
#include "core/runtime/plan.h"
#include "gpu/lowering/source.h"

namespace espalier::gpu {

/// What steps leave behind on the device, for the host to fetch now and then.
struct Ledger {
    std::span<int64_t> refusedSteps;
    std::map<std::string, std::span<double>> totals;
};

struct LoweringTarget {
    /// By buffer.
    std::vector<std::byte*> addresses;
    std::byte* workspace;
    Ledger ledger;
    /// A convolution is cut into pieces whose patches need no more than this.
    int64_t mostPatchBytes;
    std::function<size_t(int count, int bits)> sortScratchBytes;
};

class Lowering {
public:
    Lowering(const Plan& plan, const LoweringTarget& target) : plan_(plan), target_(target) {}

    void addPhase(Phase phase);
    /// Copies some samples of a field on the device into an input.
    void addDraw(const KeptField& field, std::span<const int32_t> rows, BufferId input);

    std::vector<Command> commands;
    int64_t workspaceBytes = 0;

    // The rest is for the lowering of each kind of kernel.

    const LoweringTarget& target() const { return target_; }
    Precision precision() const { return plan_.precision; }
    const Operand& inputOperand(size_t index) const { return kernel_->inputs[index]; }
    const Shape& inputShape(size_t position) const { return kernel_->inputs[position].shape; }
    const Shape& outputShape(size_t position = 0) const { return kernel_->outputs[position].shape; }
    size_t inputCount() const { return kernel_->inputs.size(); }

    template <class T = float>
    std::span<T> input(size_t position) const {
        return buffer<T>(kernel_->inputs[position].buffer);
    }
    std::span<float> output(size_t position = 0) const {
        return buffer<float>(kernel_->outputs[position].buffer);
    }

    /// Memory that lasts until the end of this kernel of the plan.
    template <class T>
    std::span<T> scratch(int64_t count) {
        return {reinterpret_cast<T*>(takeScratch(count * static_cast<int64_t>(sizeof(T)))),
                static_cast<size_t>(count)};
    }

    /// For this kernel. If that changes a state, the part does nothing once a guard has failed.
    PartWriter newPart() const;
    void add(KernelPart part);

private:
    template <class T>
    std::span<T> buffer(BufferId id) const {
        return {reinterpret_cast<T*>(target_.addresses[id]), static_cast<size_t>(plan_.buffers[id].elements)};
    }
    std::byte* takeScratch(int64_t bytes);
    void addLedgerEntry();

    const Plan& plan_;
    const LoweringTarget& target_;
    const Kernel* kernel_ = nullptr;
    int64_t scratchUsed_ = 0;
};

template <class... Spans>
std::vector<Region> regions(Spans... spans) {
    return {std::as_bytes(spans)...};
}

/// Throws a DeviceError if a size is too large for a library's 32-bit argument.
int asInt(int64_t size);
Plane planeOf(const Shape& channelsLast);

void lower(const FusedKernel& fused, Lowering& to);
void lower(const StridedCopy& copy, Lowering& to);
void lower(const op::Matmul& op, Lowering& to);
void lower(const op::Conv& op, Lowering& to);
void lower(const op::MaxPool& op, Lowering& to);
void lower(const op::MaxPoolGradient& op, Lowering& to);
void lower(const op::SparseAffine& op, Lowering& to);
void lower(const op::ScatterAdd& op, Lowering& to);
void lower(const op::OneHot& op, Lowering& to);
void lower(const op::Cast& op, Lowering& to);
void lower(const op::Random& op, Lowering& to);
void lower(const op::Composite& op, Lowering& to);
void lower(const Pipeline& pipeline, Lowering& to);

KernelPart copyOf(const StridedCopy::Piece& piece, std::span<const float> source, std::span<float> target,
                  const Lowering& to);

}  // namespace espalier::gpu
