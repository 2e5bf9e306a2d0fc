#include "ui/training/run_charts.h"

#include <cmath>

#include "ui/common/widgets.h"

namespace espalier::ui {
namespace {

QString tr(const char* words) { return QObject::tr(words); }

double positionOf(const RunRecord& run, Across across, int64_t step, double seconds) {
    return across == Across::Time ? seconds
                                  : static_cast<double>(step) /
                                        static_cast<double>(across == Across::Epoch ? run.stepsPerEpoch : 1);
}

template <class Item>
std::vector<QPointF> pointsOf(const RunRecord& run, const History<Item>& items, Score Item::* score,
                              Plotted figure, Across across) {
    const double unit = run.schema.metric().isShare ? 100 : 1;
    std::vector<QPointF> points;
    points.reserve(items.size());
    for (const Item& item : items) {
        const double value = figure == Plotted::Rate   ? item.learningRate
                             : figure == Plotted::Loss ? (item.*score).loss
                                                       : unit * (item.*score).metric;
        if (std::isfinite(value))
            points.emplace_back(positionOf(run, across, item.step, item.seconds), value);
    }
    return points;
}

std::vector<Mark> marksOf(const RunRecord& run, Across across, bool withWords) {
    std::vector<Mark> marks;
    if (run.progress.bestEpoch > 0 && run.progress.bestEpoch <= std::ssize(run.progress.history) &&
        run.progress.bestScore().samples > 0) {
        const EpochRecord& best = run.progress.history[run.progress.bestEpoch - 1];
        marks.push_back(
            {positionOf(run, across, best.step, best.seconds), withWords ? tr("best") : QString(), true});
    }
    for (const auto& [step, rate, epochs] : run.project.training.changes) {
        if (step > run.step() || run.curve.empty()) break;
        const CurvePoint& near =
            *std::min(std::ranges::lower_bound(run.curve, step, {}, &CurvePoint::step), run.curve.end() - 1);
        QStringList words;
        if (rate > 0 && withWords) words << tr("rate %1").arg(rate);
        if (epochs > 0 && withWords) words << tr("to %1 epochs").arg(epochs);
        marks.push_back({positionOf(run, across, step, near.seconds), words.join(", ")});
    }
    return marks;
}

/// The next of 1, 2, 5, 10 and so on, so that the axis seldom moves.
double roundedUp(double value) {
    const double power = std::pow(10, std::floor(std::log10(std::max(value, 1.0))));
    return power * (value <= power ? 1 : value <= 2 * power ? 2 : value <= 5 * power ? 5 : 10);
}

}  // namespace

Chart emptyChart(const Schema& schema, Plotted figure, const ChartOptions& options) {
    const bool isShare = figure == Plotted::Metric && schema.metric().isShare;
    return {figure == Plotted::Loss   ? tr("Loss")
            : figure == Plotted::Rate ? tr("Learning rate")
                                      : text(capitalised(schema.metric().title)),
            std::array{tr("Epoch"), tr("Step"), tr("Second")}[static_cast<size_t>(options.across)], isShare,
            options.isLog && !isShare};
}

std::vector<QPointF> trainingPoints(const RunRecord& run, Plotted figure, Across across) {
    return pointsOf(run, run.curve, &CurvePoint::score, figure, across);
}

std::vector<QPointF> validationPoints(const RunRecord& run, Plotted figure, Across across) {
    return pointsOf(run, run.progress.history, &EpochRecord::validation, figure, across);
}

Chart chartOf(const RunRecord& run, Plotted figure, const ChartOptions& options) {
    Chart chart = emptyChart(run.schema, figure, options);
    chart.marks = marksOf(run, options.across, figure == Plotted::Loss);
    if (!run.curve.empty() && !run.isFinished()) {
        const CurvePoint& last = run.curve.back();
        chart.reach = std::min(roundedUp(positionOf(run, options.across, last.step, last.seconds)),
                               positionOf(run, options.across, run.totalSteps(), HUGE_VAL));
    }
    chart.series = {{tr("Training"), 0, Series::Style::Plain, trainingPoints(run, figure, options.across)}};
    if (figure == Plotted::Rate) return chart;
    const double span = 1 + options.smoothing * options.smoothing * static_cast<double>(run.curve.size()) / 6;
    if (span > 1.2) {
        chart.series.front().style = Series::Style::Faint;
        chart.series.push_back(
            {tr("Training, smoothed"), 0, Series::Style::Plain, smoothed(chart.series.front().points, span)});
    }
    chart.series.push_back(
        {tr("Validation"), 1, Series::Style::Marked, validationPoints(run, figure, options.across)});
    return chart;
}

}  // namespace espalier::ui
