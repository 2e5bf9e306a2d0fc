// Lists of a large table's rows, by which a step touches only those that its batch uses.
#include <bit>
#include <numeric>

#include "core/cpu/composites/catalogue.h"
#include "core/cpu/simd/composites.h"
#include "core/cpu/workspace.h"

namespace espalier::cpu {
namespace {

/// Numbers the different rows of a table as they come up, and puts those numbers in their place.
int32_t renumber(std::span<const int32_t> indices, int32_t tableRows, std::span<int32_t> hashed,
                 int32_t* list, int32_t* renumbered) {
    std::ranges::fill(hashed, -1);
    const int shift = 32 - std::countr_zero(hashed.size());
    int32_t count = 0;
    for (const int32_t row : indices) {
        int32_t& number = *renumbered++ = -1;
        if (row < 0 || row >= tableRows) continue;
        size_t slot = (static_cast<uint32_t>(row) * 0x9e3779b1U) >> shift;
        while (hashed[slot] >= 0 && list[hashed[slot]] != row) slot = (slot + 1) & (hashed.size() - 1);
        if (hashed[slot] < 0) list[hashed[slot] = count++] = row;
        number = hashed[slot];
    }
    return count;
}

}  // namespace

HostKernel prepareIndexLists(const op::Composite& op, const Request& request) {
    std::vector<bool> isOneHot;
    isOneHot.reserve(request.kernel.inputs.size());
    for (const Operand& part : request.kernel.inputs) isOneHot.push_back(part.shape.size() == 1);
    return {[isOneHot, widths = op.axes, rows = request.output()[0]](const KernelMemory& memory) {
        auto* indices = memory.output<int32_t>(0);
        auto* factors = memory.output<float>(1);
        for (int64_t row = 0; row < rows; ++row) {
            int32_t first = 0;
            for (size_t part = 0; part < widths.size(); first += widths[part++]) {
                if (isOneHot[part]) {
                    const int32_t index = memory.input<int32_t>(part)[row];
                    *indices++ = index >= 0 && index < widths[part] ? first + index : -1;
                    *factors++ = 1;
                } else {
                    std::iota(indices, indices + widths[part], first);
                    indices += widths[part];
                    factors =
                        std::copy_n(memory.input<float>(part) + row * widths[part], widths[part], factors);
                }
            }
        }
    }};
}

HostKernel prepareTouchedRows(const op::Composite& op, const Request& request) {
    const int64_t samples = request.input(0)[0], length = request.input(0)[1], units = request.output()[1];
    const auto entries = static_cast<size_t>(samples * length);
    const int64_t parts = request.parallelFor(request.output()[0]).parts();
    const ParallelFor parallelFor = request.parallelFor(parts);
    WorkspaceLayout layout;
    const auto hashed = layout.add<int32_t>(
        static_cast<int64_t>(std::bit_ceil(static_cast<size_t>(2 * request.output()[0]))));
    const auto renumbered = layout.add<int32_t>(samples * length);
    const auto squares = layout.add<float>(parts);
    const auto run = [=, tableRows = op.axes[0], sparse = sparseRoutines(),
                      rowWise = rowWiseRoutines()](const KernelMemory& memory) {
        auto* const list = memory.output<int32_t>(1);
        int32_t* const numbers = renumbered.in(memory.workspace).data();
        const int64_t count = list[0] = renumber({memory.input<int32_t>(0), entries}, tableRows,
                                                 hashed.in(memory.workspace), list + 1, numbers);
        const float* const factors = memory.inputs.size() > 2 ? memory.input<float>(2) : nullptr;
        // Each thread goes through all the lists, and adds to its own rows.
        parallelFor([&](int part, int64_t, int64_t) {
            const int64_t first = count * part / parts, rows = count * (part + 1) / parts - first;
            float* const sums = memory.output<float>() + first * units;
            std::fill_n(sums, rows * units, 0.F);
            sparse.scatter({.entries = numbers, .factors = factors, .length = length, .firstRow = first},
                           rows, {memory.input<float>(1), units, sums, units, samples, units});
            squares.in(memory.workspace)[part] = rowWise.sumOfSquares(sums, rows * units);
        });
        const std::span<float> ofParts = squares.in(memory.workspace);
        *memory.output<float>(2) = std::accumulate(ofParts.begin(), ofParts.end(), 0.F);
    };
    return {run, layout.bytes(1)};
}

}  // namespace espalier::cpu
