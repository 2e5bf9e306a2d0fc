// Turns each kernel of a channels-last plan into commands. Nothing here calls CUDA.
#pragma once

#include <functional>

#include "core/runtime/backend.h"
#include "core/runtime/plan.h"
#include "gpu/lowering/convolution.h"
#include "gpu/lowering/source.h"

namespace espalier::gpu {

/// What steps leave behind on the device, for the host to fetch now and then.
struct Ledger {
    std::span<int64_t> refusedSteps;
    std::map<std::string, std::span<double>> totals;
};

struct LoweringLimits {
    /// A convolution is cut into pieces whose patches need no more than this.
    int64_t mostPatchBytes = 64 << 20;
    /// A smaller fused kernel gains more from having many threads than from loading vectors.
    int64_t leastForVectors = 1 << 17;
};

struct LoweringTarget {
    /// By buffer.
    std::vector<std::byte*> addresses;
    std::byte* workspace;
    Ledger ledger;
    LoweringLimits limits;
    std::function<size_t(int count, int bits)> sortScratchBytes;
    std::function<ConvolutionMethod(const Convolution&)> methodOf;
};

/// Where the samples of a batch come from. All of it is on the device.
struct Draw {
    const OfferedField& field;
    Values stored;
    std::span<const int32_t> rows;
    /// Empty unless the field is augmented.
    std::span<const PictureChange> changes;
    /// Room for one in each column of each channel, if rectangles are cut out.
    std::span<float> columnSums;
};

class Lowering {
public:
    Lowering(const Plan& plan, const LoweringTarget& target) : plan_(plan), target_(target) {}

    void addPhase(Phase phase);
    /// Fills the 16-bit twins of states.
    void addTwinsOfStates();

    std::vector<Command> commands;
    int64_t workspaceBytes = 0;

    // The rest is for the lowering of each kind of kernel.

    const LoweringTarget& target() const { return target_; }
    Precision precision() const { return plan_.precision; }
    const Kernel& kernel() const { return *kernel_; }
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

    // For operands that may have 16 bits.
    Values values(BufferId id) const {
        return {target_.addresses[id], plan_.buffers[id].elements, plan_.buffers[id].type};
    }
    Values inputValues(size_t position) const { return values(kernel_->inputs[position].buffer); }
    Values outputValues(size_t position = 0) const { return values(kernel_->outputs[position].buffer); }

    /// Memory that lasts until the end of this kernel of the plan.
    template <class T>
    std::span<T> scratch(int64_t count) {
        return {reinterpret_cast<T*>(takeScratch(count * static_cast<int64_t>(sizeof(T)))),
                static_cast<size_t>(count)};
    }

    Values scratch(int64_t count, DType type) {
        return {takeScratch(count * traitsOf(type).bytes), count, type};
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

/// Gathers a batch into an input.
void addDraw(const Draw& draw, const Values& input, Lowering& to);
KernelPart copyOf(const StridedCopy::Piece& piece, const Values& source, const Values& target,
                  const Lowering& to);
/// `shares` holds several rows as long as `sums`.
void addSumOfShares(const Values& shares, const Values& sums, Lowering& to);

}  // namespace espalier::gpu
