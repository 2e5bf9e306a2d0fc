#include "core/cpu/planning/cuts.h"

#include "core/cpu/composites/catalogue.h"

namespace espalier::cpu {
namespace {

using enum Use;
using Found = std::optional<Cut>;

Found cutFor(const FusedKernel& fused, const Kernel& kernel) {
    const auto spans = [&](const Operand& operand) {
        return !fused.shape.empty() && operand.shape.size() == fused.shape.size() &&
               operand.shape[0] == fused.shape[0];
    };
    Cut cut;
    for (const Operand& input : kernel.inputs) cut.inputs.push_back(spans(input) ? Part : Whole);
    for (size_t index = 0; index < kernel.outputs.size(); ++index) {
        cut.outputs.push_back(spans(kernel.outputs[index]) ? Part : Summed);
        if (cut.outputs.back() == Summed && fused.results[index].reduction != Reduction::Sum) return {};
    }
    return cut;
}

Found cutFor(const StridedCopy& move, const Kernel& kernel) {
    const auto keepsRows = [](const Shape& piece, int64_t step, const Shape& operand) {
        return piece[0] == operand[0] && step * piece[0] == elementCount(operand);
    };
    for (size_t index = 0; index < move.pieces.size(); ++index) {
        const StridedCopy::Piece& piece = move.pieces[index];
        if (!keepsRows(piece.shape, piece.sourceStrides[0], kernel.inputs[index].shape) ||
            !keepsRows(piece.shape, piece.targetStrides[0], kernel.outputs[0].shape)) {
            return {};
        }
    }
    return Cut{std::vector(move.pieces.size(), Part), {Part}};
}

/// Of a product of samples and weights.
Cut cutWith(const ProductExtras& extras) {
    Cut cut{{Part, Whole}, {Part}};
    if (extras.addsBias) cut.inputs.push_back(Whole);
    if (extras.addsTensor) cut.inputs.push_back(Part);
    return cut;
}

Found cutFor(const op::Composite& op, const Kernel& kernel) {
    const auto cut = kernelOf(op.kind).cut;
    return cut != nullptr ? cut(kernel) : Found();
}

Found cutFor(const op::Matmul& op, const Kernel& kernel) {
    if (kernel.outputs[0].shape.size() > 2) return Cut{{Part, Part}, {Part}};
    if (!op.transposeLeft) return cutWith(op.extras);
    return op.transposeRight ? Found() : Cut{{Part, Part}, {Summed}};
}

Found cutFor(const op::Conv& op, const Kernel&) {
    if (op.result == op::ConvSide::Weight) return Cut{{Part, Part}, {Summed}};
    return op.result == op::ConvSide::Image ? Cut{{Whole, Part}, {Part}} : cutWith(op.extras);
}

Found cutFor(const op::SparseAffine&, const Kernel& kernel) {
    Cut cut{{Part, Whole, Whole}, {Part}};
    cut.inputs.resize(kernel.inputs.size(), Part);
    return cut;
}

Found cutFor(const op::ScatterAdd&, const Kernel& kernel) {
    return Cut{std::vector(kernel.inputs.size(), Part), {Summed}};
}

Found cutFor(const op::Random&, const Kernel&) { return Cut{{Whole}, {Part}}; }
Found cutFor(const op::OneHot&, const Kernel&) { return Cut{{Part}, {Part}}; }
Found cutFor(const op::Cast&, const Kernel&) { return Cut{{Part}, {Part}}; }

Found cutFor(const op::MaxPool&, const Kernel&) { return Cut{{Part}, {Part}}; }
Found cutFor(const op::MaxPoolGradient&, const Kernel&) { return Cut{{Part, Part}, {Part}}; }
Found cutFor(const Pipeline&, const Kernel&) { return {}; }

}  // namespace

std::optional<Cut> cutOf(const Kernel& kernel, int64_t batch) {
    Found cut = std::visit([&](const auto& op) { return cutFor(op, kernel); }, kernel.op);
    if (!cut) return {};
    const auto divides = [&](const std::vector<Operand>& operands, const std::vector<Use>& uses) {
        for (size_t index = 0; index < uses.size(); ++index) {
            const Shape& shape = operands[index].shape;
            if (uses[index] == Part && (shape.empty() || shape[0] % batch != 0)) return false;
        }
        return true;
    };
    return divides(kernel.inputs, cut->inputs) && divides(kernel.outputs, cut->outputs) ? cut : Found();
}

Kernel resized(Kernel kernel, const Cut& cut, int64_t batch, int64_t samples) {
    const auto shorten = [&](Shape& shape) { shape[0] = shape[0] / batch * samples; };
    for (size_t index = 0; index < cut.inputs.size(); ++index) {
        if (cut.inputs[index] == Part) shorten(kernel.inputs[index].shape);
    }
    for (size_t index = 0; index < cut.outputs.size(); ++index) {
        if (cut.outputs[index] == Part) shorten(kernel.outputs[index].shape);
    }
    if (auto* fused = std::get_if<FusedKernel>(&kernel.op)) shorten(fused->shape);
    if (auto* move = std::get_if<StridedCopy>(&kernel.op)) {
        for (StridedCopy::Piece& piece : move->pieces) shorten(piece.shape);
    }
    return kernel;
}

}  // namespace espalier::cpu
