// Cuts a matrix product into one block for each thread, or shares out a stack of products.
#include "core/cpu/kernels.h"
#include "core/cpu/simd/simd.h"

namespace espalier::cpu {
namespace {

enum Axis { Rows, Columns, Depth };
using Triple = std::array<int64_t, 3>;

MatrixView viewOf(const float* data, const Shape& shape, bool transposed) {
    return transposed ? MatrixView{data, 1, shape.back()} : MatrixView{data, shape.back(), 1};
}

/// If one operand is much the largest, as weights are, it is cut where its rows lie in memory. All kernels
/// cut it so, which keeps each part in one core's cache from step to step.
std::optional<Axis> axisOfLargest(const op::Matmul& op, const Triple& size, int parts) {
    std::array<std::pair<int64_t, Axis>, 3> operands{
        {{size[Rows] * size[Depth], op.transposeLeft ? Depth : Rows},
         {size[Depth] * size[Columns], op.transposeRight || op.extras.isPacked ? Columns : Depth},
         {size[Rows] * size[Columns], Rows}}};
    std::ranges::sort(operands);
    const auto [largest, axis] = operands[2];
    const bool fewSums = axis != Depth || 2 * size[Rows] * size[Columns] * (parts - 1) <= largest;
    const bool suits = largest >= 2 * operands[1].first && size[axis] >= int64_t{64} * parts && fewSums;
    return suits ? std::optional(axis) : std::nullopt;
}

/// Every block reads all its rows and packs all its columns, so squarish blocks repeat least.
Triple squarishGrid(int parts, const Triple& size, const Triple& tiles) {
    Triple best{1, 1, 1};
    int64_t leastCost = INT64_MAX;
    for (int64_t down = 1; down <= std::min<int64_t>(parts, tiles[Rows]); ++down) {
        const int64_t across = std::min(parts / down, tiles[Columns]);
        const int64_t rows = divideUp(tiles[Rows], down) * size[Rows] / tiles[Rows];
        const int64_t columns = divideUp(tiles[Columns], across) * size[Columns] / tiles[Columns];
        const int64_t cost = (rows + 16) * (columns + 8);
        if (cost < leastCost) std::tie(leastCost, best) = std::pair{cost, Triple{down, across, 1}};
    }
    return best;
}

}  // namespace

HostKernel prepare(const op::Matmul& op, const Request& request) {
    const ProductRoutine routine = productRoutine();
    const Triple size{request.output().rbegin()[1], request.output().back(),
                      request.input(0).rbegin()[op.transposeLeft ? 1 : 0]};
    const int64_t area = size[Rows] * size[Columns];
    const int64_t matrices = elementCount(request.output()) / area;
    const Triple tile{routine.blocking.tileRows, routine.tileColumns, 1};
    const Triple tiles{divideUp(size[Rows], tile[Rows]), divideUp(size[Columns], tile[Columns]), size[Depth]};
    const int threads = request.parallelFor(matrices * tiles[Rows] * tiles[Columns]).parts();
    Triple grid = squarishGrid(static_cast<int>(divideUp(threads, matrices)), size, tiles);
    if (const auto axis = axisOfLargest(op, size, threads); axis && matrices == 1) {
        grid = {1, 1, 1};
        grid[*axis] = threads;
    }
    const int64_t cells = grid[Rows] * grid[Columns] * grid[Depth];
    const ParallelFor parallelFor = request.parallelFor(matrices * cells, threads);
    const int64_t floats = routine.workspaceFloats + (grid[Depth] > 1 ? roundUp(area, kMostLanes) : 0);
    const ParallelFor overRows(request.threadPool, 16 * area * (grid[Depth] - 1), size[Rows]);
    const auto addAndFinish = rowRoutines().addAndFinish;

    const auto run = [=, &kernel = request.kernel](const KernelMemory& memory) {
        auto* const workspace = reinterpret_cast<float*>(memory.workspace);
        const Epilogue epilogue = epilogueOf(op.extras, memory);
        parallelFor([&](int part, int64_t begin, int64_t end) {
            for (int64_t block = begin; block < end; ++block) {
                const int64_t matrix = block / cells;
                const Triple cell{block % grid[Rows], block / grid[Rows] % grid[Columns],
                                  block % grid[Depth]};
                Triple first{};
                Triple length{};
                for (const Axis axis : {Rows, Columns, Depth}) {
                    first[axis] = tiles[axis] * cell[axis] / grid[axis] * tile[axis];
                    length[axis] =
                        std::min(size[axis], tiles[axis] * (cell[axis] + 1) / grid[axis] * tile[axis]) -
                        first[axis];
                }
                const MatrixView left = viewOf(memory.input<float>(0) + matrix * size[Rows] * size[Depth],
                                               kernel.inputs[0].shape, op.transposeLeft);
                const MatrixView right =
                    op.extras.isPacked ? routine.packedView(memory.input<float>(1), size[Depth])
                                       : viewOf(memory.input<float>(1) + matrix * size[Depth] * size[Columns],
                                                kernel.inputs[1].shape, op.transposeRight);
                float* const own = workspace + part * floats;
                float* const out =
                    cell[Depth] > 0 ? own + routine.workspaceFloats : memory.output<float>() + matrix * area;
                const int64_t offset = first[Rows] * size[Columns] + first[Columns];
                routine.run(
                    {.left = left.from(first[Rows], first[Depth]),
                     .right = right.from(first[Depth], first[Columns]),
                     .out = out + offset,
                     .outStride = size[Columns],
                     .rows = length[Rows],
                     .columns = length[Columns],
                     .depth = length[Depth],
                     .addsToOut = memory.addsTo(0),
                     .epilogue = grid[Depth] > 1 ? Epilogue() : epilogue.from(offset, first[Columns])},
                    own);
            }
        });
        if (grid[Depth] == 1) return;
        overRows([&](int, int64_t begin, int64_t end) {
            const int64_t offset = begin * size[Columns];
            for (int64_t part = 1; part < grid[Depth]; ++part) {
                addAndFinish({workspace + part * floats + routine.workspaceFloats + offset, size[Columns],
                              memory.output<float>() + offset, size[Columns], end - begin, size[Columns]},
                             part + 1 == grid[Depth] ? epilogue.from(offset, 0) : Epilogue());
            }
        });
    };
    return {run, parallelFor.parts() * floats * sizeof(float)};
}

}  // namespace espalier::cpu
