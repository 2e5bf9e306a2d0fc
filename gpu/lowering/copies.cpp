// The kernels that only move or make values: strided copies, one-hot rows and random numbers.
#include "gpu/lowering/lowering.h"

namespace espalier::gpu {

KernelPart copyOf(const StridedCopy::Piece& piece, const Values& source, const Values& target,
                  const Lowering& to) {
    const auto walk = [&](const Strides& strides, int64_t offset, const Values& values) {
        return stridedWalk(piece.shape, piece.shape.size(), strides, offset, values.count);
    };
    const auto at = [&](const Strides& strides) {
        return fmt::format("(Signed)({})", offsetText("index", piece.shape, strides));
    };
    PartWriter part = to.newPart();
    const std::string value =
        part.load(source, walk(piece.sourceStrides, piece.sourceOffset, source), at(piece.sourceStrides));
    part.store(target, walk(piece.targetStrides, piece.targetOffset, target), at(piece.targetStrides), value);
    return part.finish(elementCount(piece.shape));
}

void addSumOfShares(const Values& shares, const Values& sums, Lowering& to) {
    const int64_t count = shares.count / sums.count;
    PartWriter part = to.newPart();
    part.line("float total = 0;");
    part.line("for (Index share = 0; share < {}; ++share) total += {};", count,
              part.load(shares, {}, fmt::format("share * {} + index", sums.count)));
    part.store(sums, kInStep, "index", "total");
    to.add(part.finish(sums.count, count));
}

void lower(const StridedCopy& copy, Lowering& to) {
    if (copy.zeroFirst) {
        PartWriter part = to.newPart();
        part.store(to.outputValues(), kInStep, "index", "0.f");
        to.add(part.finish(to.outputValues().count));
    }
    // Pieces fill different parts of one output, which their regions cannot show, so they are one command.
    constexpr size_t kMostInALaunch = 64;
    for (size_t first = 0; first < copy.pieces.size(); first += kMostInALaunch) {
        std::vector<KernelPart> parts;
        for (size_t index = first; index < std::min(first + kMostInALaunch, copy.pieces.size()); ++index)
            parts.push_back(copyOf(copy.pieces[index], to.inputValues(index), to.outputValues(), to));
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
