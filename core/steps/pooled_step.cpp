#include "core/steps/pooled_step.h"

#include <algorithm>
#include <cmath>

namespace espalier {

PooledStep::PooledStep(Crew& crew, Backend& backend, PooledPrograms programs)
    : crew_(crew),
      ownPart_(backend, std::move(programs.ownPart)),
      update_(backend, std::move(programs.update)),
      isDivisible_(programs.isDivisible) {}

Pair PooledStep::shareOf(int64_t count) const {
    // Batch norm can make nothing of one sample.
    const int64_t working = isDivisible_ ? std::clamp<int64_t>(count / 2, 1, crew_.size()) : 1;
    const auto edge = [&](int64_t rank) { return count * std::min(rank, working) / working; };
    return {edge(crew_.rank()), edge(crew_.rank() + 1)};
}

Pair PooledStep::batchesOf(int64_t count, int64_t batch) const {
    const auto edge = [&](int64_t rank) {
        return std::min(count, divideUp(count, batch) * rank / crew_.size() * batch);
    };
    return {edge(crew_.rank()), edge(crew_.rank() + 1)};
}

Executable& PooledStep::pool(Executable* ran) {
    const Array own = ran != nullptr ? ran->output(kPooledValues) : Array();
    Executable& update = update_.compiledFor(1);
    const std::span<float> pooled = update.realInput(kPooledValues);
    std::fill(std::ranges::copy(own.values, pooled.begin()).out, pooled.end(), 0.F);
    crew_.sum(pooled);
    return update;
}

Score PooledStep::pool(const Score& own, const Schema& schema) {
    const double power = schema.target.isClass() ? 1 : 2;
    const auto count = static_cast<double>(own.samples);
    std::array<double, 3> sums{};
    if (own.samples > 0) sums = {count, own.loss * count, std::pow(own.metric, power) * count};
    crew_.sum(std::span<double>(sums));
    if (sums[0] == 0) return {};
    return {std::llround(sums[0]), sums[1] / sums[0], std::pow(sums[2] / sums[0], 1 / power)};
}

}  // namespace espalier
