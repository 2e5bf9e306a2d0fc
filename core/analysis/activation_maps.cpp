#include "core/analysis/activation_maps.h"

#include "core/graph/gradient.h"
#include "core/graph/ops.h"
#include "core/model/running.h"
#include "core/project/network/lowering.h"

namespace espalier {
namespace {

constexpr const char* kMap = "map";

struct FeatureGrid {
    /// An image, or a sequence whose last steps are the cells of one.
    Tensor features;
    Size2d size{};
};

/// None if no layer with weights leads to one.
FeatureGrid lastGridOf(const LoweredNetwork& network) {
    constexpr int64_t kLeastSide = 3, kMostOtherSteps = 8;
    const std::vector<bool> predicts = network.program.graph->ancestors({network.head().output.id});
    FeatureGrid grid;
    for (const int index : network.wiring.order) {
        const Tensor x = network.copies.front().layers[index].output;
        if (!predicts[x.id]) continue;
        const Shape& shape = x.shape();
        if (x.rank() == 4 && std::min(shape[2], shape[3]) >= kLeastSide) grid = {x, {shape[2], shape[3]}};
        const int64_t otherSteps = x.rank() == 3 ? shape[1] - grid.size[0] * grid.size[1] : -1;
        if (grid.features && otherSteps >= 0 && otherSteps <= kMostOtherSteps) grid.features = x;
    }
    return grid.features && !network.program.statesBehind({grid.features.id}).empty() ? grid : FeatureGrid();
}

Program mapProgram(const Project& project, const Schema& schema) {
    LoweredNetwork network = lowerNetwork(project, schema, Mode::Inference);
    network.requireSound();
    const InputSchema& picture = schema.inputs.front();
    const auto [grid, gridSize] = lastGridOf(network);
    const Tensor x = grid ? grid : input(*network.program.graph, picture.name, withBatch(picture.shape));
    const Size2d size = grid ? gridSize : Size2d{picture.shape[1], picture.shape[2]};
    const Tensor slopes = gradients(sumAll(schema.task().explained(network.head().output)), {x}).front();
    if (!slopes)
        throw Error(
            "this network's output does not change smoothly with its input, so it has no activation map.");
    Tensor cells = grid ? sum(x * slopes, {x.rank() == 4 ? 1 : 2}) : reduce(Reduction::Max, abs(slopes), {1});
    if (x.rank() == 3) cells = slice(cells, 1, x.shape()[1] - size[0] * size[1], size[0] * size[1]);
    network.program.outputs[kMap] = reshape(cells, {kBatch, size[0], size[1]});
    return std::move(network.program);
}

}  // namespace

std::vector<Array> activationMaps(const Model& model, const Samples& samples, const Rows& rows,
                                  const Device& device, const OnProgress& onProgress) {
    if (!model.schema.hasPictures()) throw Error("only pictures have an activation map.");
    std::vector<Array> maps;
    runWholeModel(model, mapProgram, samples, rows, device, [&](Executable& executable, size_t done) {
        const auto [shape, values] = executable.output(kMap);
        for (auto first = values.begin(); maps.size() < done; first += shape[1] * shape[2])
            maps.push_back({{shape[1], shape[2]}, {first, first + shape[1] * shape[2]}});
        if (onProgress) onProgress(static_cast<double>(done) / static_cast<double>(rows.size()));
    });
    return maps;
}

}  // namespace espalier
