// The task of finding objects, each with a class and a box.
#include "core/tasks/box_grid.h"
#include "core/tasks/scene_figures.h"
#include "core/tasks/scene_task.h"

namespace espalier {
namespace {

struct CountFigures {
    int64_t objects = 0, misses = 0, falseAlarms = 0;
    /// The mean size of the difference between a picture's boxes and its objects.
    double error = 0;
};

CountFigures countFiguresOf(const Outcomes& outcomes, double leastScore, int32_t label) {
    CountFigures all;
    for (const SceneOutcome& scene : outcomes.scenes) {
        const BoxCounts counts = countBoxes(scene, leastScore, label);
        all.objects += counts.truth;
        all.misses += counts.misses();
        all.falseAlarms += counts.falseAlarms();
        all.error += static_cast<double>(std::abs(counts.found - counts.truth)) /
                     static_cast<double>(outcomes.scenes.size());
    }
    return all;
}

class Detection : public SceneTask {
public:
    std::string name() const override { return "detection"; }
    Tensor targetInput(Graph& graph, const TargetSchema& target) const override {
        return input(graph, target.field, {kBatch, target.shape[0] + 1, target.shape[1], target.shape[2]});
    }
    std::string defaultLoss() const override { return "box_loss"; }

    Tensor prediction(Tensor output, const TargetSchema& target) const override {
        return decodeBoxes(output, {kCellSide * target.shape[1], kCellSide * target.shape[2]},
                           target.calibration.leastScore);
    }
    std::string outputPort() const override { return "boxes"; }
    std::string outputHelp() const override {
        return "rows of left, top, right and bottom from 0 to 1, the score and the class; a score of 0 is no "
               "box";
    }

    const std::vector<Metric>& metrics() const override {
        static const std::vector<Metric> kMetrics{
            {.name = "map50",
             .title = "mean AP50",
             .total = "boxes",
             .sum = [](const Head& head) { return tallyBoxes(head.output, head.truth); },
             .finishList = estimatedPrecision,
             .higherIsBetter = true,
             .isShare = true}};
        return kMetrics;
    }

    Standing standingOf(std::span<const double> /*errors*/, const Outcomes& outcomes) const override {
        const Estimate precision = resampled(outcomes, [&](const Rows& indices) {
            return meanOfDefined(averagePrecisions(outcomes, indices));
        });
        return {precision, precision};
    }

    TaskReport report(const Outcomes& outcomes, const TargetSchema& target) const override {
        const double least = target.calibration.leastScore;
        const Numbers precisions = averagePrecisions(outcomes, allOutcomes(outcomes));
        const double aboveThreshold =
            meanOfDefined(averagePrecisions(outcomes, allOutcomes(outcomes), least));
        const CountFigures all = countFiguresOf(outcomes, least, -1);
        TaskReport report{
            .json = {{"threshold", least},
                     {"map50_above_threshold", aboveThreshold},
                     {"count_error", all.error},
                     {"misses", all.misses},
                     {"false_alarms", all.falseAlarms}},
            .summary = fmt::format(
                "Boxes are given if they score above {}. That leaves {} and {} for {}, "
                "and a picture's count is off by {:.2f} on average. The mean AP50 is over all "
                "scores; of the given boxes alone it is {}.",
                least, counted(all.misses, "missed object"), counted(all.falseAlarms, "false alarm"),
                counted(all.objects, "object"), all.error, shareText(aboveThreshold)),
            .table = {{"Class", "Objects", "AP50", "Misses", "False alarms", "Count is off by"}}};
        for (int32_t label = 0; const std::string& title : target.valueNames()) {
            const CountFigures own = countFiguresOf(outcomes, least, label);
            report.json["classes"].push_back({{"name", title},
                                              {"objects", own.objects},
                                              {"ap50", precisions[label]},
                                              {"misses", own.misses},
                                              {"false_alarms", own.falseAlarms},
                                              {"count_error", own.error}});
            report.table.push_back({title, std::to_string(own.objects), shareText(precisions[label++]),
                                    std::to_string(own.misses), std::to_string(own.falseAlarms),
                                    fmt::format("{:.2f}", own.error)});
        }
        report.brief = report.table;
        return report;
    }
};

}  // namespace

const Task& detectionTask() {
    static const Detection kTask;
    return kTask;
}

}  // namespace espalier
