// The page of tasks whose target lies on its picture.
#include "core/tasks/scene_figures.h"
#include "ui/common/widgets.h"
#include "ui/tasks/task_page.h"

namespace espalier::ui {
namespace {

/// As the score falls.
PlotData precisionByRecall(const Outcomes& outcomes, int32_t label, double leastScore) {
    std::multimap<float, bool, std::greater<>> ranked;
    double objects = 0, right = 0;
    for (const SceneOutcome& scene : outcomes.scenes) {
        objects += static_cast<double>(std::ranges::count(scene.truth, label, &BoundingBox::label));
        for (size_t box = 0; box < scene.found.size(); ++box) {
            if (scene.found[box].label == label)
                ranked.emplace(scene.found[box].score, scene.matches[box] >= 0);
        }
    }
    PlotData plot{.across = TaskPage::tr("Recall"), .up = TaskPage::tr("Precision"), .joined = true};
    for (const auto& [score, isRight] : ranked) {
        right += isRight ? 1 : 0;
        plot.x << right / std::max(1.0, objects);
        plot.y << right / static_cast<double>(plot.x.size());
        if (score > leastScore) plot.mark = {plot.x.back(), plot.y.back()};
    }
    return plot;
}

class ScenePage : public TaskPage {
public:
    bool hasMistakes() const override { return false; }

    QString targetText(const TargetSchema& target) const override {
        if (target.classNames().empty()) return {};
        return (target.task == &detectionTask() ? tr(" of %1") : tr(" into %1"))
            .arg(text(listed(target.classNames())));
    }

    QString labelOf(std::span<const float> /*learnt*/, const TargetSchema& /*target*/) const override {
        return {};
    }
    QString plotsTitle() const override { return tr("Fit"); }

    QString subjectName(int subject, const Outcomes& /*outcomes*/,
                        const TargetSchema& target) const override {
        return text(target.classNames()[subject]);
    }

    int firstSubject(const Outcomes& outcomes) const override {
        return outcomes.scenes.front().overlaps.empty() ? 0 : 1;
    }

    SubjectPlots plotsOf(int subject, const Outcomes& outcomes, const Rows& /*worst*/,
                         const Model& model) const override {
        const bool findsBoxes = model.schema.target.task == &detectionTask();
        const double least = model.schema.target.calibration.leastScore;
        PlotData fit{.across = findsBoxes ? tr("True count") : tr("True area, in pixels"),
                     .up = findsBoxes ? tr("Predicted count") : tr("Predicted area"),
                     .guide = {0, 0, 1, 1}};
        for (const SceneOutcome& scene : outcomes.scenes) {
            const BoxCounts counts = countBoxes(scene, least, subject);
            fit.x << (findsBoxes ? static_cast<double>(counts.truth) : scene.overlaps[subject].truth);
            fit.y << (findsBoxes ? static_cast<double>(counts.found) : scene.overlaps[subject].predicted);
        }
        if (!findsBoxes) return {{fit}, tr("Each point is a picture.")};
        return {{fit, precisionByRecall(outcomes, subject, least)},
                tr("On the left, each point is a picture. The ring marks the threshold.")};
    }

    QString measureHeading() const override { return tr("Outcome"); }

    OutcomeCells cellsOf(const Outcomes& outcomes, size_t index, const TargetSchema& target) const override {
        const BoxCounts counts = countBoxes(outcomes.scenes[index], target.calibration.leastScore);
        const double error = outcomes.errors[index];
        return {.measure = target.task == &detectionTask()
                               ? tr("%1 missed, %2 false").arg(counts.misses()).arg(counts.falseAlarms())
                           : target.task == &segmentationTask()
                               ? tr("Dice %1").arg(text(target.task->metrics().front().text(1 - error)))
                               : tr("off by %1").arg(numberText(std::sqrt(error), 3))};
    }

    Tile tileOf(const Outcomes& outcomes, size_t index, const TargetSchema& target,
                QImage picture) const override {
        return {std::move(picture), cellsOf(outcomes, index, target).measure};
    }

    /// A scene's answer is of its whole picture, and not of the network's values.
    Answer answerOf(const TargetSchema& /*target*/, std::optional<double> /*threshold*/,
                    std::span<const double> /*values*/) const override {
        return {};
    }
    QString importanceWords() const override { return {}; }
    QString importanceText(double /*value*/) const override { return {}; }
};

}  // namespace

const TaskPage& scenePage() {
    static const ScenePage kPage;
    return kPage;
}

Answer answerOf(const TargetSchema& target, const ScenePrediction& prediction) {
    const Names& classes = target.classNames();
    const bool hasMask = !prediction.mask.classes.empty();
    const std::vector<ClassExtent> extents = extentsOf(prediction.mask, std::ssize(classes));
    Answer answer{.isUnfamiliar = prediction.isUnfamiliar};
    QStringList parts;
    for (int32_t label = 0; label < std::ssize(classes); ++label) {
        const int64_t count = hasMask ? extents[label].objects
                                      : std::ranges::count(prediction.boxes, label, &BoundingBox::label);
        const double share = hasMask ? static_cast<double>(extents[label].area) /
                                           static_cast<double>(prediction.mask.classes.size())
                                     : static_cast<double>(count) /
                                           static_cast<double>(std::max<size_t>(1, prediction.boxes.size()));
        const QString figure =
            hasMask ? TaskPage::tr("%1% in %2").arg(numberText(100 * share, 3), text(counted(count, "patch")))
                    : countText(count);
        answer.chances.push_back({text(classes[label]), share, figure, true});
        if (count > 0 && (!hasMask || label > 0))
            parts << QString("%1: %2").arg(text(classes[label]), figure);
    }
    answer.words = classes.empty() ? TaskPage::tr("Restored")
                   : parts.empty() ? TaskPage::tr("Nothing found")
                                   : parts.join("; ");
    if (answer.isUnfamiliar) answer.words = TaskPage::tr("Unfamiliar. %1").arg(answer.words);
    return answer;
}

}  // namespace espalier::ui
