#include "core/model/scene_prediction.h"

#include <algorithm>
#include <numeric>

#include "core/base/parallel.h"
#include "core/data/scenes/scenes.h"
#include "core/model/running.h"
#include "core/model/tiling.h"
#include "core/project/network/programs.h"
#include "core/tasks/box_grid.h"

namespace espalier {
namespace {

ClassMask likeliestClasses(const RowSource& chances, int64_t classes) {
    ClassMask mask{{chances.height, chances.width},
                   std::vector<uint8_t>(int64_t{chances.height} * chances.width)};
    std::vector<float> line(chances.width * chances.lanes);
    auto label = mask.classes.begin();
    for (int row = 0; row < chances.height; ++row) {
        chances.read(row, line);
        for (auto pixel = line.begin(); pixel != line.end(); pixel += chances.lanes)
            *label++ = static_cast<uint8_t>(std::max_element(pixel, pixel + classes) - pixel);
    }
    return mask;
}

class ScenePredictor {
public:
    ScenePredictor(const Model& model, const Samples& samples, const Rows& rows, const Device& device,
                   const OnProgress& onProgress)
        : target_(model.schema.target),
          input_(model.schema.inputs.front()),
          samples_(samples),
          rows_(rows),
          onProgress_(onProgress),
          batch_(device.forShortJob().type == DeviceType::Cuda ? 16 : std::max(4, device.cpu().threads)) {
        const auto makeProgram = [&] {
            return model.rewritten(predictionProgram(model.project, model.schema));
        };
        backend_ = backendWith(model.weights, makeProgram, samples, rows, batch_, device);
        program_.emplace(*backend_, makeProgram());
    }

    void run(const TakeScene& take) {
        std::vector<size_t> whole;
        for (size_t index = 0; index < rows_.size(); ++index) {
            if (isTiled(rows_[index])) {
                ScenePrediction prediction = inTiles(rows_[index]);
                take(index, prediction);
                ++done_;
            } else {
                whole.push_back(index);
            }
            if (std::ssize(whole) == 2 * batch_ || index + 1 == rows_.size())
                takeWhole(std::exchange(whole, {}), take);
        }
    }

private:
    Size2d tile() const { return {input_.shape[1], input_.shape[2]}; }
    Size2d sizeOf(int32_t row) const { return samples_.scenes ? samples_.scenes->sizes[row] : tile(); }
    bool isTiled(int32_t row) const { return samples_.scenes && workingSizeOf(row) != tile(); }
    Size2d workingSizeOf(int32_t row) const {
        return target_.scene.value().framing.workingSize(sizeOf(row), tile());
    }
    bool findsBoxes() const { return target_.task == &detectionTask(); }

    void report(double shareOfPicture) const {
        if (onProgress_) onProgress_((done_ + shareOfPicture) / static_cast<double>(rows_.size()));
    }

    /// Calls `take` with each tile's output, in order, and says which tiles are unfamiliar.
    std::vector<bool> runTiles(int64_t count, const FillTile& fill, const TakeTile& take) {
        const Samples tiles{static_cast<int32_t>(count),
                            {{input_.name, elementCount(input_.shape), Field::Decoder<float>(fill)}}};
        std::vector<bool> areUnfamiliar;
        program_->runAll(tiles, allRows(tiles.count), batch_, [&](Executable& executable, size_t done) {
            const size_t first = areUnfamiliar.size();
            areUnfamiliar.resize(done);
            if (target_.calibration.familiarity) {
                for (size_t index = first; const float flag : executable.output("unfamiliar").values)
                    areUnfamiliar[index++] = flag > 0;
            }
            executable.readOutput(kPredictionOutput, output_);
            const size_t width = output_.values.size() / (done - first);
            for (size_t index = first; index < done; ++index)
                take(static_cast<int32_t>(index),
                     std::span(output_.values).subspan((index - first) * width, width));
        });
        return areUnfamiliar;
    }

    /// `values` has a lane for each of the output's channels.
    void fillFrom(RowSource values, ScenePrediction& prediction) const {
        const auto [height, width] = prediction.size;
        values = resizedRows(std::move(values), prediction.size);
        if (target_.task == &segmentationTask()) {
            prediction.mask = likeliestClasses(values, target_.width());
        } else {
            prediction.picture = {{target_.width(), height, width},
                                  planesOf(withLanes(std::move(values), target_.width()))};
        }
    }

    void takeWhole(const std::vector<size_t>& indices, const TakeScene& take) {
        const Field& pixels = samples_.scenes ? samples_.scenes->overview : samples_.field(input_.name);
        std::vector<std::vector<float>> outputs;
        const std::vector<bool> areUnfamiliar = runTiles(
            std::ssize(indices),
            [&](int32_t own, std::span<float> out) { pixels.read(rows_[indices[own]], out); },
            [&](int32_t, std::span<const float> output) {
                outputs.emplace_back(output.begin(), output.end());
            });
        forEachInParallel(std::ssize(indices), [&](int64_t own) {
            ScenePrediction prediction{.size = sizeOf(rows_[indices[own]]),
                                       .isUnfamiliar = areUnfamiliar[own]};
            if (findsBoxes()) {
                prediction.boxes = boxesInOutput(outputs[own], prediction.size);
            } else {
                fillFrom(rowsOfPlanes(std::move(outputs[own]), tile()), prediction);
            }
            take(indices[own], prediction);
        });
        done_ += static_cast<double>(indices.size());
        report(0);
    }

    ScenePrediction inTiles(int32_t row) {
        const Size2d working = workingSizeOf(row);
        int64_t lead = 0;
        const Tiling tiling{.picture = samples_.scenes->picture(row, working),
                            .tile = tile(),
                            .fill = static_cast<float>(input_.kind().channelScaling().mean.front()),
                            .run =
                                [&](int64_t count, const FillTile& fill, const TakeTile& take) {
                                    for (const bool isUnfamiliar : runTiles(count, fill, take))
                                        lead += isUnfamiliar ? 1 : -1;
                                },
                            .onProgress = [&](double share) { report(share); }};
        ScenePrediction prediction{sizeOf(row)};
        if (findsBoxes()) {
            for (const BoundingBox& box : boxesInTiles(tiling))
                prediction.boxes.push_back(
                    box.scaled(static_cast<double>(prediction.size[0]) / static_cast<double>(working[0]),
                               static_cast<double>(prediction.size[1]) / static_cast<double>(working[1]))
                        .clippedTo(prediction.size));
        } else {
            fillFrom(blendedTiles(tiling, target_.width()), prediction);
        }
        prediction.isUnfamiliar = lead > 0;
        return prediction;
    }

    const TargetSchema& target_;
    const InputSchema& input_;
    const Samples& samples_;
    const Rows& rows_;
    const OnProgress& onProgress_;
    int64_t batch_;
    double done_ = 0;
    std::unique_ptr<Backend> backend_;
    std::optional<BatchedProgram> program_;
    Array output_;
};

}  // namespace

void predictScenes(const Model& model, const Samples& samples, const Rows& rows, const Device& device,
                   const TakeScene& take, const OnProgress& onProgress) {
    if (!rows.empty()) ScenePredictor(model, samples, rows, device, onProgress).run(take);
}

ScenePrediction predictScene(const Model& model, const Samples& samples, int32_t row,
                             const OnProgress& onProgress) {
    ScenePrediction found;
    predictScenes(
        model, samples, {row}, {},
        [&](size_t, ScenePrediction& prediction) { found = std::move(prediction); }, onProgress);
    return found;
}

}  // namespace espalier
