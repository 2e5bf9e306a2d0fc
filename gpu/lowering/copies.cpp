// The kernels that only move or make values: strided copies, one-hot rows and random numbers.
#include "gpu/lowering/lowering.h"

namespace espalier::gpu {

KernelPart copyOf(const StridedCopy::Piece& piece, std::span<const float> source, std::span<float> target,
                  const Lowering& to) {
    const auto walk = [&](const Strides& strides, int64_t offset, size_t elements) {
        return stridedWalk(piece.shape, piece.shape.size(), strides, offset, static_cast<int64_t>(elements));
    };
    PartWriter part = to.newPart();
    const std::string from = part.reads(source, walk(piece.sourceStrides, piece.sourceOffset, source.size()));
    part.line("{}[(Signed)({})] = {}[(Signed)({})];",
              part.writes(target, walk(piece.targetStrides, piece.targetOffset, target.size())),
              offsetText("index", piece.shape, piece.targetStrides), from,
              offsetText("index", piece.shape, piece.sourceStrides));
    return part.finish(elementCount(piece.shape));
}

void lower(const StridedCopy& copy, Lowering& to) {
    if (copy.zeroFirst) {
        PartWriter part = to.newPart();
        part.line("{}[index] = 0;", part.writes(to.output(), kInStep));
        to.add(part.finish(std::ssize(to.output())));
    }
    // Pieces fill different parts of one output, which their regions cannot show, so they are one command.
    constexpr size_t kMostInALaunch = 64;
    for (size_t first = 0; first < copy.pieces.size(); first += kMostInALaunch) {
        std::vector<KernelPart> parts;
        for (size_t index = first; index < std::min(first + kMostInALaunch, copy.pieces.size()); ++index)
            parts.push_back(copyOf(copy.pieces[index], to.input(index), to.output(), to));
        to.commands.push_back(commandOf(std::move(parts)));
    }
}

void lower(const op::OneHot&, Lowering& to) {
    PartWriter part = to.newPart();
    const std::string indices = part.reads(to.input<int32_t>(0), {std::ssize(to.input<int32_t>(0))});
    part.line("{0}[index] = {1}[index / {2}] == (int)(index % {2});", part.writes(to.output(), kInStep),
              indices, to.outputShape().back());
    to.add(part.finish(std::ssize(to.output())));
}

void lower(const op::Cast&, Lowering& to) {
    PartWriter part = to.newPart();
    const std::string source = part.reads(to.input<int32_t>(0), kInStep);
    part.line("{}[index] = (float){}[index];", part.writes(to.output(), kInStep), source);
    to.add(part.finish(std::ssize(to.output())));
}

void lower(const op::Random& op, Lowering& to) {
    const std::span counter = to.input<int32_t>(0);
    const std::span result = to.output();
    const Uniform body{counter.data(), result.data(), op.stream, std::ssize(result) / to.outputShape()[0]};
    to.commands.push_back({Launch{body, std::ssize(result)}, regions(counter), regions(result)});
}

}  // namespace espalier::gpu
