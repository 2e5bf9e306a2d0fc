#include "core/analysis/scene_outcomes.h"

#include <algorithm>

#include "core/analysis/some_rows.h"
#include "core/data/scenes/scenes.h"
#include "core/tasks/box_grid.h"
#include "core/tasks/scene_figures.h"

namespace espalier {
namespace {

Outcomes blankOutcomes(const TargetSchema& target, const Samples& samples, const Rows& rows) {
    const int64_t classes = std::ssize(target.scene.value().classes);
    return {.rows = rows,
            .width = classes > 0 ? classes : target.width(),
            .errors = Numbers(rows.size()),
            .groups = samples.groups.empty() ? Rows() : permuted(samples.groups, rows),
            .scenes = std::vector<SceneOutcome>(rows.size())};
}

double meanSquaredDifference(const Array& picture, const RowSource& wanted) {
    const int64_t area = picture.shape[1] * picture.shape[2];
    std::vector<float> line(wanted.width * wanted.lanes);
    double squares = 0;
    for (int row = 0; row < wanted.height; ++row) {
        wanted.read(row, line);
        for (int64_t lane = 0; lane < wanted.lanes; ++lane) {
            const float* own = &picture.values[lane * area + row * picture.shape[2]];
            for (int64_t column = 0; column < wanted.width; ++column) {
                const double difference = own[column] - line[column * wanted.lanes + lane];
                squares += difference * difference;
            }
        }
    }
    return squares / static_cast<double>(picture.values.size());
}

void judgeScene(Outcomes& outcomes, size_t index, ScenePrediction& prediction, const TargetSchema& target,
                const Scenes& scenes) {
    const int32_t row = outcomes.rows[index];
    SceneOutcome& scene = outcomes.scenes[index];
    double& error = outcomes.errors[index];
    scene.size = scenes.sizes[row];
    if (scenes.wanted) {
        // As it is written to a file.
        if (scenes.schema.bits < 32) {
            for (float& level : prediction.picture.values) level = std::clamp(level, 0.F, 1.F);
        }
        error = meanSquaredDifference(prediction.picture, scenes.wanted(row, scene.size));
        return;
    }
    if (scenes.mask) {
        scene.overlaps = overlapsOf(scenes.mask(row), prediction.mask, outcomes.width);
        error = 1 - meanOverClasses(scene.overlaps, diceOf);
    } else {
        scene.truth = scenes.boxes[row];
        scene.found = std::move(prediction.boxes);
        matchBoxes(scene);
        const BoxCounts counts = countBoxes(scene, target.calibration.leastScore);
        error = 1 - ratio(2 * static_cast<double>(counts.right),
                          static_cast<double>(counts.truth + counts.found));
    }
    // There was nothing to find, and nothing was found.
    if (std::isnan(error)) error = 0;
}

}  // namespace

Outcomes sceneOutcomesOf(const Model& model, const Samples& samples, const Rows& rows, const Device& device,
                         const OnProgress& onProgress) {
    const TargetSchema& target = model.schema.target;
    Model eager = model;
    double& least = eager.schema.target.calibration.leastScore;
    least = std::min(least, kFaintestScore);
    eager.schema.target.calibration.familiarity.reset();
    Outcomes outcomes = blankOutcomes(target, samples, rows);
    predictScenes(
        eager, samples, rows, device,
        [&](size_t index, ScenePrediction& prediction) {
            judgeScene(outcomes, index, prediction, target, *samples.scenes);
        },
        onProgress);
    return outcomes;
}

Outcomes sceneOutcomesOf(const TargetSchema& target, const Samples& samples, const Rows& rows,
                         const std::function<ScenePrediction(int32_t)>& predict,
                         const OnProgress& onProgress) {
    Outcomes outcomes = blankOutcomes(target, samples, rows);
    forEachRow(allRows(static_cast<int32_t>(rows.size())), onProgress, [&](int32_t index) {
        ScenePrediction prediction = predict(rows[index]);
        judgeScene(outcomes, index, prediction, target, *samples.scenes);
    });
    return outcomes;
}

double fitLeastScore(const Model& model, const Samples& samples, const Split& split, const Device& device) {
    const double usual = Calibration().leastScore;
    const Rows rows = someValidationRows(split, picturesWorth(2000, model.schema.target));
    const double best = bestLeastScore(sceneOutcomesOf(model, samples, rows, device)).value_or(usual);
    // A network is surer of the pictures that it has learnt.
    return split.validation.empty() ? std::min(best, usual) : best;
}

int64_t picturesWorth(double tiles, const TargetSchema& target) {
    return static_cast<int64_t>(std::ceil(tiles / target.scene.value().tiles));
}

}  // namespace espalier
