// The task of choosing a class for each pixel. The truth is the number of that class, or -1 for a pixel to
// ignore.
#include "core/graph/composites.h"
#include "core/tasks/scene_figures.h"
#include "core/tasks/scene_task.h"

namespace espalier {
namespace {

/// For each class: the pixels that are rightly given it, and the true and the predicted ones together.
Tensor tallyPixels(const Head& head) {
    const int64_t classes = head.output.shape()[1];
    const Tensor truth = equal(head.truth, reshape(arange(head.output, 1), {classes, 1, 1}));
    const Tensor chosen =
        equal(head.output, reduce(Reduction::Max, head.output, {1})) * less(scalar(truth, -1), head.truth);
    return reshape(concat({sum(truth * chosen, {0, 2, 3}), sum(truth + chosen, {0, 2, 3})}, 2),
                   {2 * classes});
}

double meanDiceOfTally(std::span<const double> totals) {
    Numbers dice;
    for (size_t first = 0; first + 1 < totals.size(); first += 2)
        dice.push_back(ratio(2 * totals[first], totals[first + 1]));
    return meanOfDefined(dice);
}

class Segmentation : public SceneTask {
public:
    std::string name() const override { return "segmentation"; }
    Tensor targetInput(Graph& graph, const TargetSchema& target) const override {
        return input(graph, target.field, {kBatch, 1, target.shape[1], target.shape[2]});
    }
    std::string defaultLoss() const override { return "mask_loss"; }

    Tensor prediction(Tensor output, const TargetSchema& /*target*/) const override {
        return softmax(output, 1);
    }
    std::string outputPort() const override { return "probabilities"; }
    std::string outputHelp() const override {
        return "a probability for each class and pixel, as [classes, height, width]";
    }

    const std::vector<Metric>& metrics() const override {
        static const std::vector<Metric> kMetrics{{.name = "dice",
                                                   .title = "mean Dice",
                                                   .total = "pixels",
                                                   .sum = tallyPixels,
                                                   .finishList = meanDiceOfTally,
                                                   .higherIsBetter = true,
                                                   .isShare = true}};
        return kMetrics;
    }

    Standing standingOf(std::span<const double> /*errors*/, const Outcomes& outcomes) const override {
        const Estimate dice = resampled(outcomes, [&](const Rows& indices) {
            return meanOverClasses(pooledOverlaps(outcomes, indices), diceOf);
        });
        return {
            dice, dice, {{"iou", meanOverClasses(pooledOverlaps(outcomes, allOutcomes(outcomes)), iouOf)}}};
    }

    TaskReport report(const Outcomes& outcomes, const TargetSchema& target) const override {
        const std::vector<SceneOutcome::Overlap> overlaps = pooledOverlaps(outcomes, allOutcomes(outcomes));
        double right = 0, all = 0;
        for (const SceneOutcome::Overlap& pixels : overlaps) {
            right += pixels.both;
            all += pixels.truth;
        }
        TaskReport report{
            .json = {{"pixel_accuracy", ratio(right, all)}},
            .summary = fmt::format("Mean IoU {}. {} of the pixels are right. The means are over all classes, "
                                   "the background too.",
                                   shareText(meanOverClasses(overlaps, iouOf)), shareText(ratio(right, all))),
            .table = {{"Class", "Share of pixels", "Dice", "IoU"}}};
        for (auto pixels = overlaps.begin(); const std::string& title : target.valueNames()) {
            report.json["classes"].push_back({{"name", title},
                                              {"pixels", static_cast<int64_t>(pixels->truth)},
                                              {"dice", diceOf(*pixels)},
                                              {"iou", iouOf(*pixels)}});
            report.table.push_back({title, shareText(ratio(pixels->truth, all)), shareText(diceOf(*pixels)),
                                    shareText(iouOf(*pixels))});
            ++pixels;
        }
        report.brief = report.table;
        return report;
    }
};

}  // namespace

const Task& segmentationTask() {
    static const Segmentation kTask;
    return kTask;
}

}  // namespace espalier
