// Gathers a batch from samples on the device, which are in the type that they are stored in.
#include "gpu/lowering/lowering.h"

namespace espalier::gpu {
namespace {

void addChangedPictures(const Draw& draw, const Values& input, Lowering& to) {
    const Size2d size = draw.field.augmentedSize;
    const PictureBatch batch{reinterpret_cast<float*>(input.data), draw.changes.data(),
                             draw.field.width / (size[0] * size[1]), size};
    const Region changes = std::as_bytes(draw.changes);
    to.commands.push_back(
        {Launch{ChangedPictures{batch, draw.stored.data, draw.rows.data(), draw.stored.type}, input.count},
         {draw.stored.region(), std::as_bytes(draw.rows), changes},
         {input.region()}});
    if (!draw.field.cutsOut) return;
    const auto& sums = draw.columnSums;
    to.commands.push_back(
        {Launch{ColumnSums{batch, sums.data()}, std::ssize(sums)}, {input.region()}, regions(sums)});
    to.commands.push_back(
        {Launch{CutOuts{batch, sums.data()}, std::ssize(sums)}, regions(sums, changes), {input.region()}});
}

}  // namespace

void addDraw(const Draw& draw, const Values& input, Lowering& to) {
    if (!draw.changes.empty()) return addChangedPictures(draw, input, to);
    PartWriter part;
    const std::string at = fmt::format("(long long){0}[index / {1}] * {1} + index % {1}",
                                       part.reads(draw.rows), draw.field.width);
    part.store(input, kInStep, "index", part.load(draw.stored, {}, at));
    to.add(part.finish(input.count));
}

}  // namespace espalier::gpu
