// The kernels that only move or make values: strided copies, one-hot rows and random numbers.
#include "gpu/lowering/lowering.h"

namespace espalier::gpu {

void addCopy(const StridedCopy::Piece& piece, std::span<const float> source, std::span<float> target,
             Lowering& to) {
    PartWriter part = to.newPart();
    const std::string from = part.reads(source);
    part.line("{}[{} + {}] = {}[{} + {}];", part.writes(target), piece.targetOffset,
              offsetText("index", piece.shape, piece.targetStrides), from, piece.sourceOffset,
              offsetText("index", piece.shape, piece.sourceStrides));
    to.commands.push_back(part.finish(elementCount(piece.shape)));
}

void lower(const StridedCopy& move, Lowering& to) {
    if (move.zeroFirst) {
        PartWriter part = to.newPart();
        part.line("{}[index] = 0;", part.writes(to.output()));
        to.commands.push_back(part.finish(std::ssize(to.output())));
    }
    // Pieces fill different parts of one output, which their regions cannot show, so they are joined here.
    constexpr size_t kMostInALaunch = 64;
    for (size_t index = 0; index < move.pieces.size(); ++index) {
        addCopy(move.pieces[index], to.input(index), to.output(), to);
        if (index % kMostInALaunch == 0) continue;
        join(to.commands.rbegin()[1], std::move(to.commands.back()));
        to.commands.pop_back();
    }
}

void lower(const op::OneHot&, Lowering& to) {
    PartWriter part = to.newPart();
    const std::string indices = part.reads(to.input<int32_t>(0));
    part.line("{0}[index] = {1}[index / {2}] == (int)(index % {2});", part.writes(to.output()), indices,
              to.outputShape().back());
    to.commands.push_back(part.finish(std::ssize(to.output())));
}

void lower(const op::Cast&, Lowering& to) {
    PartWriter part = to.newPart();
    const std::string source = part.reads(to.input<int32_t>(0));
    part.line("{}[index] = (float){}[index];", part.writes(to.output()), source);
    to.commands.push_back(part.finish(std::ssize(to.output())));
}

void lower(const op::Random& op, Lowering& to) {
    const std::span counter = to.input<int32_t>(0);
    const std::span result = to.output();
    const Uniform body{counter.data(), result.data(), op.stream, std::ssize(result) / to.outputShape()[0]};
    to.commands.push_back({Launch{body, std::ssize(result)}, regions(counter), regions(result)});
}

}  // namespace espalier::gpu
