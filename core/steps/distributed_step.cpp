#include "core/steps/distributed_step.h"

#include <algorithm>
#include <cmath>

namespace espalier {

DistributedStep::DistributedStep(Communicator& communicator, Backend& backend, DistributedPrograms programs)
    : communicator_(communicator),
      ownPart_(backend, std::move(programs.ownPart)),
      update_(backend, std::move(programs.update)),
      isDivisible_(programs.isDivisible) {}

IndexRange DistributedStep::shareOf(int64_t count) const {
    // Batch norm can make nothing of one sample.
    const int64_t working = isDivisible_ ? std::clamp<int64_t>(count / 2, 1, communicator_.size()) : 1;
    const auto edge = [&](int64_t rank) { return count * std::min(rank, working) / working; };
    return {edge(communicator_.rank()), edge(communicator_.rank() + 1)};
}

IndexRange DistributedStep::batchesOf(int64_t count, int64_t batch) const {
    const auto edge = [&](int64_t rank) {
        return std::min(count, divideUp(count, batch) * rank / communicator_.size() * batch);
    };
    return {edge(communicator_.rank()), edge(communicator_.rank() + 1)};
}

Executable& DistributedStep::allReduce(Executable* ran) {
    own_.values.clear();
    if (ran != nullptr) ran->readOutput(kReducedValues, own_);
    Executable& update = update_.compiledFor(1);
    const std::span<float> reduced = update.realInput(kReducedValues);
    std::fill(std::ranges::copy(own_.values, reduced.begin()).out, reduced.end(), 0.F);
    communicator_.allReduce(reduced);
    return update;
}

Totals DistributedStep::allReduce(const Totals& own, const Program& program) {
    Numbers sums;
    for (const auto& [name, tensor] : program.totals) sums.push_back(own.contains(name) ? own.at(name) : 0);
    communicator_.allReduce(std::span(sums));
    Totals all;
    for (const auto& [name, tensor] : program.totals) all.emplace(name, sums[all.size()]);
    return all;
}

}  // namespace espalier
