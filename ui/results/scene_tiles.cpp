#include "ui/results/scene_tiles.h"

#include "core/data/images/sample_picture.h"
#include "ui/plots/scene_pictures.h"

namespace espalier::ui {
namespace {

constexpr int kSideOfATile = 320;

QString sceneName(const Samples& samples, int32_t row) {
    return samples.ids.empty() ? QObject::tr("Sample %1").arg(row) : text(samples.ids.front()[row]);
}

}  // namespace

std::vector<Tile> judgedTiles(const std::shared_ptr<const Evaluation>& evaluation, const Rows& indices,
                              const OnProgress& onProgress) {
    const Samples& samples = evaluation->samples();
    const Rows rows = permuted(evaluation->outcomes.rows, indices);
    std::vector<Tile> tiles(rows.size());
    predictScenes(
        *evaluation->model, samples, rows, {},
        [&](size_t index, const ScenePrediction& prediction) {
            const int32_t row = rows[index];
            Tile& tile = tiles[index] =
                evaluation->page().tileOf(evaluation->outcomes, indices[index], evaluation->schema.target,
                                          judgedPicture(*samples.scenes, row, prediction, kSideOfATile));
            tile.details =
                QString("%1: %2. %3")
                    .arg(sceneName(samples, row), tile.caption, legendOfErrors(evaluation->schema.target));
            tile.render = [evaluation, row](int side, const OnProgress& onShare) {
                return judgedPicture(*evaluation->samples().scenes, row,
                                     predictScene(*evaluation->model, evaluation->samples(), row, onShare),
                                     side);
            };
        },
        onProgress);
    return tiles;
}

std::vector<Tile> predictedTiles(const std::shared_ptr<const Model>& model,
                                 const std::shared_ptr<const Samples>& samples, const Rows& rows, int side,
                                 std::vector<Answer>& answers, const OnProgress& onProgress) {
    const auto pictureWith = [samples](int32_t row, const ScenePrediction& prediction, int longest) {
        return withPrediction(scenePicture(*samples->scenes, row, longest)
                                  .scaled(longest, longest, Qt::KeepAspectRatio, Qt::SmoothTransformation),
                              prediction);
    };
    std::vector<Tile> tiles(rows.size());
    answers.resize(rows.size());
    predictScenes(
        *model, *samples, rows, {},
        [&](size_t index, const ScenePrediction& prediction) {
            const int32_t row = rows[index];
            answers[index] = answerOf(model->schema.target, prediction);
            tiles[index] = {.picture = pictureWith(row, prediction, side),
                            .caption = answers[index].words,
                            .details = QString("%1. %2. %3")
                                           .arg(sceneName(*samples, row), answers[index].words,
                                                legendOfClasses(model->schema.target)),
                            .render = [=](int longest, const OnProgress& onShare) {
                                return pictureWith(row, predictScene(*model, *samples, row, onShare),
                                                   longest);
                            }};
        },
        onProgress);
    return tiles;
}

std::vector<Tile> predictedCrops(const Model& model, const Samples& samples, const Rows& rows,
                                 const Device& device) {
    const InputSchema& input = model.schema.inputs.front();
    const Field& pixels = samples.field(input.name);
    const Samples crops{
        samples.count,
        {{input.name, pixels.width,
          Field::Decoder<float>([&](int32_t row, std::span<float> out) { pixels.read(row, out); })}}};
    std::vector<Tile> tiles(rows.size());
    predictScenes(model, crops, rows, device, [&](size_t index, const ScenePrediction& prediction) {
        const std::vector<float> values = pixelsOf(crops, input, rows[index]);
        const auto [least, most] = std::ranges::minmax(values);
        tiles[index] = {.picture = withPrediction(imageOf(values, input.shape, least, most)
                                                      .scaled(kSideOfATile, kSideOfATile, Qt::KeepAspectRatio,
                                                              Qt::SmoothTransformation),
                                                  prediction),
                        .details = sceneName(samples, rows[index])};
    });
    return tiles;
}

}  // namespace espalier::ui
