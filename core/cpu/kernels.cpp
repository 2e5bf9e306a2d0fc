#include "core/cpu/kernels.h"

#include "core/cpu/planning/work.h"

namespace espalier::cpu {

int64_t Request::cost() const { return costOf(kernel); }

void PartialSums::addUp(float* out, const float* sums, int64_t stride) const {
    if (parts_ == 1) return;
    parallelFor_([&](int, int64_t begin, int64_t end) {
        for (int part = 1; part < parts_; ++part) {
            const Stream more{sums + part * stride + begin};
            add_(out + begin, {out + begin}, more, more, end - begin);
        }
    });
}

Epilogue epilogueOf(const ProductExtras& extras, const KernelMemory& memory) {
    return {.bias = extras.addsBias ? memory.input<float>(2) : nullptr,
            .addend = extras.addsTensor ? memory.input<float>(extras.addsBias ? 3 : 2) : nullptr,
            .clamps = extras.clamps(),
            .least = extras.least,
            .most = extras.most};
}

HostKernel prepare(const Request& request) {
    return std::visit([&](const auto& op) { return prepare(op, request); }, request.kernel.op);
}

}  // namespace espalier::cpu
