// Strided copies, a plane of the last two axes at a time.
#include "core/cpu/kernels.h"
#include "core/cpu/simd/simd.h"
#include "core/runtime/strided.h"

namespace espalier::cpu {
namespace {

class PieceCopier {
public:
    PieceCopier(const StridedCopy::Piece& piece, const Request& request) : piece_(piece) {
        StridedViews merged = mergeAxes({piece.shape, {piece.sourceStrides, piece.targetStrides}}, 2);
        rowShape_ = std::move(merged.shape);
        source_ = std::move(merged.views[0]);
        target_ = std::move(merged.views[1]);
        columns_ = rowShape_.back();
        rowShape_.pop_back();
        const int64_t rows = elementCount(rowShape_);
        parallelFor_ = ParallelFor(request.threadPool, rows * columns_ * (source_.back() == 1 ? 2 : 8), rows);
    }

    void operator()(const float* source, float* target) const {
        parallelFor_([&](int, int64_t row, int64_t end) {
            const size_t down = rowShape_.size() - 1;
            while (row < end) {
                const float* from = source + piece_.sourceOffset + offsetOf(row, rowShape_, source_);
                float* to = target + piece_.targetOffset + offsetOf(row, rowShape_, target_);
                const int64_t planeEnd = std::min(end, roundUp(row + 1, rowShape_[down]));
                copyPlane({from, source_[down], to, target_[down], planeEnd - row, columns_});
                row = planeEnd;
            }
        });
    }

private:
    void copyPlane(RowBlock plane) const {
        const int64_t fromStep = source_.back();
        const int64_t toStep = target_.back();
        if (fromStep == 1 && toStep == 1) return routines_.copy(plane);
        if (plane.fromStride == 1 && toStep == 1) {
            plane.fromStride = fromStep;
            return routines_.transpose(plane);
        }
        for (; plane.rows > 0; --plane.rows, plane.from += plane.fromStride, plane.to += plane.toStride) {
            for (int64_t column = 0; column < columns_; ++column)
                plane.to[column * toStep] = plane.from[column * fromStep];
        }
    }

    const StridedCopy::Piece& piece_;
    Shape rowShape_;
    Strides source_, target_;
    int64_t columns_;
    ParallelFor parallelFor_;
    RowRoutines routines_ = rowRoutines();
};

}  // namespace

HostKernel prepare(const StridedCopy& move, const Request& request) {
    std::vector<PieceCopier> copiers;
    copiers.reserve(move.pieces.size());
    for (const StridedCopy::Piece& piece : move.pieces) copiers.emplace_back(piece, request);
    const int64_t zeros = move.zeroFirst ? elementCount(request.output()) : 0;
    return {[copiers, zeros](const KernelMemory& memory) {
        std::fill_n(memory.output<float>(), zeros, 0.F);
        for (size_t index = 0; index < copiers.size(); ++index) {
            copiers[index](memory.input<float>(index), memory.output<float>());
        }
    }};
}

}  // namespace espalier::cpu
