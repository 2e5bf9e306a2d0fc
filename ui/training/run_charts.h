// A run's figures as charts.
#pragma once

#include "core/train/run_record.h"
#include "ui/plots/chart.h"

namespace espalier::ui {

enum class Plotted { Loss, Metric, Rate };
enum class Across { Epoch, Step, Time };

struct ChartOptions {
    Across across = Across::Epoch;
    /// From 0 to 1.
    double smoothing = 0;
    bool isLog = false;
};

/// With no series yet.
Chart emptyChart(const Schema& schema, Plotted figure, const ChartOptions& options);
std::vector<QPointF> trainingPoints(const RunRecord& run, Plotted figure, Across across);
std::vector<QPointF> validationPoints(const RunRecord& run, Plotted figure, Across across);

/// With the best epoch and the changes marked.
Chart chartOf(const RunRecord& run, Plotted figure, const ChartOptions& options);

}  // namespace espalier::ui
