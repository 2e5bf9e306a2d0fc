#include "gpu/backend/method_chooser.h"

#include <set>

#include "gpu/backend/method_trial.h"

namespace espalier::gpu {
namespace {

constexpr size_t kMostCandidates = 4;

}  // namespace

std::optional<ConvolutionMethod> MethodChooser::candidate(const Convolution& convolution, size_t rank) const {
    if (rank >= kMostCandidates) return {};
    if (convolution.isDepthwise() && rank-- == 0)
        return ConvolutionMethod{ConvolutionMethod::Kind::Depthwise, "direct"};
    // It is one matrix product already.
    if (convolution.isPointwise()) return {};
    return store_.machine().libraryMethod(convolution, rank);
}

std::optional<ConvolutionMethod> MethodChooser::attempt(const Convolution& convolution, size_t number) const {
    const auto preferred = names_.find(convolution.name());
    if (preferred == names_.end()) return candidate(convolution, number);
    if (preferred->second == ConvolutionMethod().name) return {};
    for (size_t rank = 0; const auto method = candidate(convolution, rank); ++rank) {
        if (method->name == preferred->second)
            return number == 0 ? method : candidate(convolution, number - 1);
    }
    return candidate(convolution, number);
}

void MethodChooser::choose(const Convolution& convolution, const ConvolutionMethod& method) {
    chosen_[convolution.name()] = method;
    names_[convolution.name()] = method.name;
}

void MethodChooser::chooseFor(const Plan& plan) {
    // In rounds, so that the kernels of many trials are compiled together.
    for (size_t round = 0;; ++round) {
        std::vector<MethodTrial> trials;
        std::set<std::string> seen;
        for (const Kernel& kernel : plan.kernels) {
            if (!std::holds_alternative<op::Conv>(kernel.op)) continue;
            const Convolution convolution(kernel, plan.precision);
            if (chosen_.contains(convolution.name()) || !seen.insert(convolution.name()).second) continue;
            if (const auto method = attempt(convolution, round)) {
                trials.emplace_back(kernel, plan.precision, *method, limits_);
            } else {
                choose(convolution, {});
            }
        }
        if (trials.empty()) return;
        std::vector<Command> all;
        for (const MethodTrial& trial : trials)
            std::ranges::move(trial.commands(store_), std::back_inserter(all));
        store_.compile(all);
        for (const MethodTrial& trial : trials) {
            if (trial.passes(store_)) choose(trial.convolution(), trial.method());
        }
    }
}

}  // namespace espalier::gpu
