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

HostKernel prepare(const Request& request) {
    return std::visit([&](const auto& op) { return prepare(op, request); }, request.kernel.op);
}

}  // namespace espalier::cpu
