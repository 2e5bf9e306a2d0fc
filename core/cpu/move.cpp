// Strided copies, a plane of the last two axes at a time.
#include "core/cpu/kernels.h"
#include "core/runtime/strided.h"

namespace espalier::cpu {
namespace {

class PieceCopier {
public:
    PieceCopier(const Move::Piece& piece, const Request& request) : piece_(piece) {
        StridedViews merged = mergeAxes({piece.shape, {piece.sourceStrides, piece.targetStrides}}, 2);
        rowShape_ = std::move(merged.shape);
        source_ = std::move(merged.views[0]);
        target_ = std::move(merged.views[1]);
        columns_ = rowShape_.back();
        rowShape_.pop_back();
        rows_ = elementCount(rowShape_);
        parts_ = request.partsFor(rows_ * columns_ * (source_.back() == 1 ? 2 : 8), rows_);
    }

    void operator()(const float* source, float* target) const {
        inParallel(parts_, rows_, [&](int, int64_t row, int64_t end) {
            const size_t down = rowShape_.size() - 1;
            while (row < end) {
                const float* from = source + piece_.sourceOffset + offsetOf(row, rowShape_, source_);
                float* to = target + piece_.targetOffset + offsetOf(row, rowShape_, target_);
                const int64_t planeEnd = std::min(end, roundUp(row + 1, rowShape_[down]));
                for (; row < planeEnd; ++row, from += source_[down], to += target_[down]) copyRow(from, to);
            }
        });
    }

private:
    void copyRow(const float* from, float* to) const {
        const int64_t fromStep = source_.back();
        const int64_t toStep = target_.back();
        if (fromStep == 1 && toStep == 1) {
            std::copy_n(from, columns_, to);
            return;
        }
        for (int64_t column = 0; column < columns_; ++column) to[column * toStep] = from[column * fromStep];
    }

    const Move::Piece& piece_;
    Shape rowShape_;
    Strides source_, target_;
    int64_t rows_, columns_;
    int parts_;
};

}  // namespace

HostKernel prepare(const Move& move, const Request& request) {
    std::vector<PieceCopier> copiers;
    copiers.reserve(move.pieces.size());
    for (const Move::Piece& piece : move.pieces) copiers.emplace_back(piece, request);
    const int64_t zeros = move.zeroFirst ? elementCount(request.output()) : 0;
    return {[copiers, zeros](const KernelMemory& memory) {
        std::fill_n(memory.output<float>(), zeros, 0.F);
        for (size_t place = 0; place < copiers.size(); ++place) {
            copiers[place](memory.input<float>(place), memory.output<float>());
        }
    }};
}

}  // namespace espalier::cpu
