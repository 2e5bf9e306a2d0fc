#include "core/exchange/source/scene_lines.h"

#include "core/exchange/source/picture_lines.h"
#include "core/model/tiling.h"
#include "core/tasks/box_grid.h"

namespace espalier {
namespace {

constexpr const char* kBlending =
    R"py(    weight = np.outer(*(np.minimum(np.arange(t) + 1.0, t - np.arange(t)) ** 2 for t in tile))
    sums = np.zeros(({} + 1, *pixels.shape[1:]), np.float32)
    for y, x, output in tiles:
        sums[:, y : y + tile[0], x : x + tile[1]] += weight * [*output, np.ones(tile)]
    return resized((sums[:-1] / sums[-1])[:, : size[0], : size[1]], own){}
)py";

constexpr const char* kJoiningBoxes = R"py(    found, sides = [], tile[::-1]
    for y, x, output in tiles:
        corner, boxes = np.array([x, y]), output[output[:, 4] > 0].astype(float)
        centres = (boxes[:, :2] + boxes[:, 2:4]) / 2  # Near an inner edge, another tile shows the object better.
        inside = ((corner == 0) | (centres >= 1 / 8)) & ((corner + sides >= size[::-1]) | (centres <= 7 / 8))
        boxes[:, :4] = np.minimum(boxes[:, :4] * [*sides, *sides] + [x, y, x, y], np.tile(size[::-1], 2))
        found += [box for box in boxes[inside.all(1)] if (box[2:4] > box[:2]).all()]
    kept = np.empty((0, 6))
    for box in sorted(found, key=lambda box: -box[4]):
        shared = (np.minimum(kept[:, 2:4], box[2:4]) - np.maximum(kept[:, :2], box[:2])).clip(0).prod(1)
        union = (kept[:, 2:4] - kept[:, :2]).prod(1) + (box[2:4] - box[:2]).prod() - shared
        if not ((shared > {} * union) & (kept[:, 5] == box[5])).any():
            kept = np.vstack([kept, box])
    return kept * [*np.tile((own / size)[::-1], 2), 1, 1]
)py";

std::string workingSizeLines(const Framing& framing) {
    if (framing.scale > 0)
        return fmt::format("    size = np.maximum(1, own * {} + 0.5).astype(int)\n", framing.scale);
    if (framing.usual[0] == 0) return "    size = tile\n";
    return fmt::format(
        R"py(    times = own / [{}, {}]  # A far larger picture is a wider view, and is taken in tiles.
    size = tile if times.max() < min({}, {} * times.min()) else np.maximum(1, tile * times + 0.5).astype(int)
)py",
        framing.usual[0], framing.usual[1], Framing::kLargerView, Framing::kOtherProportions);
}

}  // namespace

std::string sceneLines(const Schema& schema) {
    const InputSchema& input = schema.inputs.front();
    const Task* task = schema.target.task;
    const bool findsBoxes = task == &detectionTask();
    return fmt::format(
        R"py(def predict_picture(path, run):
    """Gives {0}."""
    import numpy as np
    from PIL import Image

    def decoded(size):
{1}        return bands

    def resized(bands, size):
        bands = [Image.fromarray(np.ascontiguousarray(band, np.float32)) for band in bands]
        return np.stack([band.resize((int(size[1]), int(size[0])), Image.BILINEAR) for band in bands])

    tile, own = np.array([{2}, {3}]), np.array(decoded((np.inf, np.inf)).shape[1:])
{4}    pixels = resized(decoded(size[::-1]), size)
    beyond = np.maximum(tile - size, 0)
    pixels = np.pad(pixels, [(0, 0), (0, beyond[0]), (0, beyond[1])], constant_values={5})
    tops, lefts = ([*range(0, n - t, max(1, t * {6} // 8)), max(0, n - t)] for n, t in zip(size, tile))
    tiles = ((y, x, run(pixels[None, :, y : y + tile[0], x : x + tile[1]].copy())[0]) for y in tops for x in lefts)
{7})py",
        findsBoxes
            ? "rows of left, top, right and bottom in the picture's own pixels, the score and the class"
        : task == &segmentationTask() ? "the number of each pixel's class"
                                      : "the restored picture, channels first",
        indentedLines(decodingLines(input.shape[0]), "        "), input.shape[1], input.shape[2],
        workingSizeLines(schema.target.scene.value().framing), input.kind().channelScaling().mean.front(),
        findsBoxes ? kEighthsForBoxes : kEighthsForPixels,
        findsBoxes
            ? fmt::format(kJoiningBoxes, kLeastOverlap)
            : fmt::format(kBlending, schema.target.width(), task == &segmentationTask() ? ".argmax(0)" : ""));
}

std::string tilingText(const Schema& schema) {
    const double scale = schema.target.scene ? schema.target.scene->framing.scale : 0;
    return scale == 0 ? ""
                      : fmt::format(". Instead of stretching the whole picture, scale it by {} and cut it "
                                    "into overlapping tiles of that size",
                                    scale);
}

}  // namespace espalier
