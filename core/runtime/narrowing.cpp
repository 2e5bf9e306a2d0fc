// Mixed precision. A value that only products read is stored in 16 bits. One that others read too gets a
// 16-bit twin, which its own kernel writes if it can. That changes no result, as the products would round
// anyway. A convolution always gives 16 bits, as cuDNN does, and is widened for those who need floats.
#include <algorithm>

#include "core/runtime/compiler.h"

namespace espalier {
namespace {

bool isProduct(const Kernel& kernel) {
    return std::holds_alternative<op::Matmul>(kernel.op) || std::holds_alternative<op::Conv>(kernel.op);
}

/// As relu's gradient does with relu's output.
bool readsOnlyTheSign(const FusedKernel& fused, int input) {
    return std::ranges::all_of(fused.code, [&](const FusedKernel::Instruction& instruction) {
        return instruction.function == Function::Gate ? instruction.operands[0] != input
                                                      : std::ranges::count(instruction.operands, input) == 0;
    });
}

bool storesElements(const Kernel& kernel, size_t output) {
    const auto* fused = std::get_if<FusedKernel>(&kernel.op);
    return fused != nullptr && !fused->results[output].reduction;
}

class Narrower {
public:
    Narrower(Plan& plan, DType type) : plan_(plan), type_(type), uses_(plan.buffers.size()) {
        for (const BufferId kept : plan.keptBuffers()) uses_[kept] = {.exact = true, .floats = true};
    }

    void run() {
        std::for_each(plan_.kernels.rbegin(), plan_.kernels.rend(),
                      [&](const Kernel& kernel) { study(kernel); });
        std::vector<Kernel> kernels;
        for (BufferId id = 0; id < std::ssize(uses_); ++id) {
            const Buffer buffer = plan_.buffers[id];
            if (buffer.type == type_ ? !uses_[id].floats : !uses_[id].product) continue;
            twins_[id] = static_cast<BufferId>(plan_.buffers.size());
            const bool isState = buffer.kind == Buffer::Kind::State;
            plan_.buffers.push_back({.kind = isState ? Buffer::Kind::State : Buffer::Kind::Temporary,
                                     .elements = buffer.elements,
                                     .type = type_,
                                     .name = isState ? buffer.name : ""});
            // Those who want floats know the buffer by its number, so the twin is the narrow one here too.
            if (buffer.type == type_) plan_.buffers[id].type = DType::Float32;
            if (buffer.kind == Buffer::Kind::Input || buffer.kind == Buffer::Kind::Constant)
                kernels.push_back(conversion(id, twins_[id], Phase::Gradients));
        }
        for (Kernel& kernel : plan_.kernels) rewrite(std::move(kernel), kernels);
        plan_.kernels = std::move(kernels);
    }

private:
    struct Uses {
        bool product = false, copyForProduct = false;
        /// A reader would notice rounding; a reader can load nothing but floats.
        bool exact = false, floats = false;
    };

    bool isNarrow(const Operand& operand) const { return plan_.buffers[operand.buffer].type == type_; }

    bool takesNarrow(const Kernel& kernel, size_t input) const {
        if (const auto* fused = std::get_if<FusedKernel>(&kernel.op))
            return readsOnlyTheSign(*fused, static_cast<int>(input));
        return isProduct(kernel) ||
               (std::holds_alternative<StridedCopy>(kernel.op) && isNarrow(kernel.outputs[0]));
    }

    /// All readers of its outputs have been studied.
    void study(const Kernel& kernel) {
        const bool isCopy = std::holds_alternative<StridedCopy>(kernel.op);
        for (size_t output = 0; output < kernel.outputs.size(); ++output) {
            const Uses& uses = uses_[kernel.outputs[output].buffer];
            Buffer& buffer = plan_.buffers[kernel.outputs[output].buffer];
            const bool can =
                isCopy || std::holds_alternative<op::Matmul>(kernel.op) || storesElements(kernel, output);
            const bool suits = buffer.kind == Buffer::Kind::Temporary && !uses.exact &&
                               (uses.product || uses.copyForProduct);
            if ((can && suits) || std::holds_alternative<op::Conv>(kernel.op)) buffer.type = type_;
        }
        for (size_t input = 0; input < kernel.inputs.size(); ++input) {
            Uses& uses = uses_[kernel.inputs[input].buffer];
            uses.product |= isProduct(kernel);
            uses.copyForProduct |= isCopy && takesNarrow(kernel, input);
            uses.exact |= !takesNarrow(kernel, input);
            uses.floats |= !isProduct(kernel) && !isCopy && !std::holds_alternative<FusedKernel>(kernel.op);
        }
    }

    Kernel conversion(BufferId from, BufferId to, Phase phase) const {
        const Shape shape{plan_.buffers[from].elements};
        const FusedKernel copy{.shape = shape, .code = {{Function::Copy, {0, 0, 0}}}, .results = {{1}}};
        return {copy, {{from, shape}}, {{to, shape}}, phase};
    }

    void rewrite(Kernel kernel, std::vector<Kernel>& kernels) const {
        for (size_t input = 0; input < kernel.inputs.size(); ++input) {
            BufferId& id = kernel.inputs[input].buffer;
            if (twins_.contains(id) && takesNarrow(kernel, input)) id = twins_.at(id);
        }
        std::vector<Kernel> after;
        for (size_t output = 0, count = kernel.outputs.size(); output < count; ++output) {
            const Operand written = kernel.outputs[output];
            if (!twins_.contains(written.buffer)) continue;
            if (storesElements(kernel, output)) {
                std::vector<FusedKernel::Result>& results = std::get<FusedKernel>(kernel.op).results;
                results.push_back({results[output].value});
                kernel.outputs.push_back({twins_.at(written.buffer), written.shape});
            } else if (std::holds_alternative<op::Conv>(kernel.op)) {
                kernel.outputs[output].buffer = twins_.at(written.buffer);
                after.push_back(conversion(twins_.at(written.buffer), written.buffer, kernel.phase));
            } else {
                after.push_back(conversion(written.buffer, twins_.at(written.buffer), kernel.phase));
            }
        }
        kernels.push_back(std::move(kernel));
        std::ranges::move(after, std::back_inserter(kernels));
    }

    Plan& plan_;
    DType type_;
    std::vector<Uses> uses_;
    std::map<BufferId, BufferId> twins_;
};

}  // namespace

void narrowOperands(Plan& plan) {
    if (const DType type = operandTypeOf(plan.precision); type != DType::Float32) Narrower(plan, type).run();
}

}  // namespace espalier
