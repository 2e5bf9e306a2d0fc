// The oracle: plain loops, in float or double, on a plan that no optimisation has touched.
#pragma once

#include "core/runtime/host_backend.h"

namespace espalier {

template <class Real>
class ReferenceBackend : public HostBackend<Real> {
public:
    explicit ReferenceBackend(CompileOptions options = CompileOptions::plain())
        : HostBackend<Real>(options) {}

private:
    HostKernel prepare(const Kernel& kernel, const Plan& plan) override;
};

extern template class ReferenceBackend<float>;
extern template class ReferenceBackend<double>;

}  // namespace espalier
