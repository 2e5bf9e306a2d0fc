#include <algorithm>
#include <bit>

#include "gpu/lowering/lowering.h"

namespace espalier::gpu {
namespace {

/// Empty if the kernel has none.
std::span<float> factorsAt(size_t index, const Lowering& to) {
    return to.inputCount() > index ? to.input(index) : std::span<float>();
}

SparseLists listsOf(std::span<float> factors, const Shape& table, const Lowering& to) {
    return {to.input<int32_t>(0).data(), factors.data(), to.inputShape(0)[1], table[0], table[1]};
}

struct SortedEntries {
    std::span<uint32_t> entries, starts;
};

SortedEntries sortByFeature(const SparseLists& lists, Lowering& to) {
    const std::span indices = to.input<int32_t>(0);
    const int count = asInt(std::ssize(indices));
    const std::span keys = to.scratch<uint32_t>(count);
    const std::span entries = to.scratch<uint32_t>(count);
    to.commands.push_back({Launch{SortKeys{lists, keys.data(), entries.data()}, count}, regions(indices),
                           regions(keys, entries)});

    const auto bits = static_cast<int>(std::bit_width(static_cast<uint64_t>(lists.features)));
    const std::span sortedKeys = to.scratch<uint32_t>(count);
    const SortedEntries sorted{to.scratch<uint32_t>(count), to.scratch<uint32_t>(lists.features + 1)};
    const std::span scratch =
        to.scratch<std::byte>(static_cast<int64_t>(to.target().sortScratchBytes(count, bits)));
    const Sort sort{keys.data(), entries.data(), sortedKeys.data(), sorted.entries.data(),
                    count,       bits,           scratch.data(),    scratch.size()};
    to.commands.push_back({sort, regions(keys, entries), regions(sortedKeys, sorted.entries, scratch)});
    to.commands.push_back(
        {Launch{FeatureStarts{sortedKeys.data(), count, sorted.starts.data()}, lists.features + 1},
         regions(sortedKeys), regions(sorted.starts)});
    return sorted;
}

}  // namespace

void lower(const op::SparseAffine& op, Lowering& to) {
    const std::span factors = factorsAt(3, to);
    const SparseRows body{listsOf(factors, to.inputShape(1), to), to.input(1).data(), to.input(2).data(),
                          to.output().data(), op.activation};
    to.commands.push_back({Launch{body, std::ssize(to.output())},
                           regions(to.input(0), to.input(1), to.input(2), factors), regions(to.output())});
}

void lower(const op::ScatterAdd&, Lowering& to) {
    constexpr int64_t kWantedThreads = 1 << 20, kEntriesInAShare = 32, kMostShares = 64;
    const std::span factors = factorsAt(2, to);
    const SparseLists lists = listsOf(factors, to.outputShape(), to);
    const auto [entries, starts] = sortByFeature(lists, to);
    const int64_t cells = std::ssize(to.output());
    const int64_t shares = std::clamp<int64_t>(
        std::min(std::ssize(entries) / lists.features / kEntriesInAShare, kWantedThreads / cells), 1,
        kMostShares);
    const Values sums = shares == 1 ? to.outputValues() : to.scratch(shares * cells, DType::Float32);
    const FeatureSums body{
        lists, entries.data(), starts.data(), to.input(1).data(), reinterpret_cast<float*>(sums.data),
        shares};
    to.commands.push_back(
        {Launch{body, shares * cells}, regions(entries, starts, to.input(1), factors), {sums.region()}});
    if (shares > 1) addSumOfShares(sums, to.outputValues(), to);
}

}  // namespace espalier::gpu
