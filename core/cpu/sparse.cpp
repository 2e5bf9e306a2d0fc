// A sparse layer. Threads share it by rows forward, and backward by columns, so that no two add to one
// address. Where each feature comes up often, both ways are sums of rows from a strip that has been copied
// into cache.
#include <numeric>

#include "core/cpu/kernels.h"
#include "core/cpu/simd/simd.h"
#include "core/cpu/workspace.h"

namespace espalier::cpu {
namespace {

using Activation = op::SparseAffine::Activation;

constexpr int64_t kStripColumns = 64;
/// A strip with this many rows takes half of a second-level cache.
constexpr int64_t kStripRows = 1024;
/// How often a row must be read to repay its copying or sorting.
constexpr int64_t kOftenRead = 8;

RowLists listsFrom(const KernelMemory& memory, size_t factors, int64_t row, int64_t length) {
    return {memory.input<int32_t>(0) + row * length,
            memory.inputs.size() > factors ? memory.input<float>(factors) + row * length : nullptr, length};
}

struct StripGatherer {
    SparseRoutines sparse = sparseRoutines();
    RowRoutine copy = rowRoutines().copy;

    void operator()(const RowLists& lists, MatrixView table, int64_t tableRows, const RowBlock& block,
                    Activation activation, float* strip) const {
        for (int64_t column = 0; column < block.columns; column += kStripColumns) {
            const int64_t width = std::min(kStripColumns, block.columns - column);
            copy({table.data + column, table.rowStride, strip, width, tableRows, width});
            sparse.gather(
                lists, {strip, width, 1}, tableRows,
                {block.from + column, block.fromStride, block.to + column, block.toStride, block.rows, width},
                activation);
        }
    }
};

/// From each row's features to each feature's rows, by a counting sort into the given memory.
RowLists inverted(const RowLists& lists, int64_t rows, int64_t features, std::span<int32_t> starts,
                  std::span<int32_t> entries, std::span<float> factors) {
    const auto isFeature = [&](int32_t index) { return index >= 0 && index < features; };
    std::ranges::fill(starts, 0);
    for (const int32_t index : std::span(lists.entries, rows * lists.length)) {
        if (isFeature(index)) ++starts[index + 2];
    }
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    for (int32_t row = 0; row < rows; ++row) {
        for (int64_t entry = row * lists.length; entry < (row + 1) * lists.length; ++entry) {
            if (!isFeature(lists.entries[entry])) continue;
            const int32_t position = starts[lists.entries[entry] + 1]++;
            entries[position] = row;
            if (lists.factors != nullptr) factors[position] = lists.factors[entry];
        }
    }
    return {entries.data(), lists.factors != nullptr ? factors.data() : nullptr, 0, starts.data()};
}

}  // namespace

HostKernel prepare(const op::SparseAffine& op, const Request& request) {
    const int64_t length = request.input(0)[1];
    const int64_t features = request.input(1)[0];
    const int64_t units = request.input(1)[1];
    const ParallelFor parallelFor = request.parallelFor(request.input(0)[0]);
    const bool byStrips = units > kStripColumns && features <= kStripRows &&
                          elementCount(request.input(0)) / parallelFor.parts() >= kOftenRead * features;
    WorkspaceLayout layout;
    const auto strip = layout.add<float>(byStrips ? features * kStripColumns : 0);
    const auto run = [=, gatherer = StripGatherer()](const KernelMemory& memory) {
        parallelFor([&](int part, int64_t begin, int64_t end) {
            const RowLists lists = listsFrom(memory, 3, begin, length);
            const MatrixView table{memory.input<float>(1), units, 1};
            const RowBlock block{
                memory.input<float>(2), 0, memory.output<float>() + begin * units, units, end - begin, units};
            if (!byStrips) return gatherer.sparse.gather(lists, table, features, block, op.activation);
            gatherer(lists, table, features, block, op.activation,
                     strip.in(layout.part(memory, part)).data());
        });
    };
    return {run, layout.bytes(parallelFor.parts())};
}

HostKernel prepare(const op::ScatterAdd&, const Request& request) {
    const int64_t rows = request.input(0)[0];
    const int64_t length = request.input(0)[1];
    const int64_t features = request.output()[0];
    const int64_t units = request.output()[1];
    const ParallelFor parallelFor = request.parallelFor(divideUp(units, 2 * kMostLanes));
    const int64_t blockRows = divideUp(rows, divideUp(rows, kStripRows));
    const int64_t entries = blockRows * length;
    const bool sorts = units >= kStripColumns && entries >= kOftenRead * features && entries <= INT32_MAX;
    WorkspaceLayout layout;
    const auto strip = layout.add<float>(sorts ? blockRows * kStripColumns : 0);
    const auto factors = layout.add<float>(sorts ? entries : 0);
    const auto sorted = layout.add<int32_t>(sorts ? entries : 0);
    const auto starts = layout.add<int32_t>(sorts ? features + 2 : 0);
    const auto run = [=, gatherer = StripGatherer()](const KernelMemory& memory) {
        parallelFor([&](int part, int64_t begin, int64_t end) {
            const int64_t column = begin * 2 * kMostLanes;
            const int64_t width = std::min(end * 2 * kMostLanes, units) - column;
            float* const table = memory.output<float>() + column;
            for (int64_t feature = 0; !memory.addsTo(0) && feature < features; ++feature)
                std::fill_n(table + feature * units, width, 0.F);
            std::byte* const own = layout.part(memory, part);
            for (int64_t row = 0; row < rows; row += blockRows) {
                const int64_t count = std::min(blockRows, rows - row);
                const RowLists lists = listsFrom(memory, 2, row, length);
                const float* const given = memory.input<float>(1) + row * units + column;
                if (!sorts) {
                    gatherer.sparse.scatter(lists, features, {given, units, table, units, count, width});
                    continue;
                }
                gatherer(inverted(lists, count, features, starts.in(own), sorted.in(own), factors.in(own)),
                         {given, units, 1}, count, {table, units, table, units, features, width},
                         Activation::None, strip.in(own).data());
            }
        });
    };
    return {run, layout.bytes(parallelFor.parts())};
}

}  // namespace espalier::cpu
