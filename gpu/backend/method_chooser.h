// Chooses how each convolution is done. A fast method is used only once it has given the results of the plain
// one, on this GPU and at the real size. Nothing is timed, so that the same project gives the same bits.
#pragma once

#include "gpu/backend/device_store.h"

namespace espalier::gpu {

class MethodChooser {
public:
    MethodChooser(DeviceStore& store, const LoweringLimits& limits) : store_(store), limits_(limits) {}

    /// Its trials overwrite the arena and the workspace.
    void chooseFor(const Plan& plan);
    /// For a convolution of a plan that it has seen.
    const ConvolutionMethod& methodOf(const Convolution& convolution) const {
        return chosen_.at(convolution.name());
    }

    const Methods& names() const { return names_; }
    void prefer(const Methods& methods) { names_.insert(methods.begin(), methods.end()); }

private:
    /// The fast methods, in the order in which to try them.
    std::optional<ConvolutionMethod> candidate(const Convolution& convolution, size_t rank) const;
    /// The same, after the one that is preferred.
    std::optional<ConvolutionMethod> attempt(const Convolution& convolution, size_t number) const;
    void choose(const Convolution& convolution, const ConvolutionMethod& method);

    DeviceStore& store_;
    LoweringLimits limits_;
    std::map<std::string, ConvolutionMethod> chosen_;
    Methods names_;
};

}  // namespace espalier::gpu
