#include "ui/results/recording_why.h"

#include <QtWidgets>

#include "ui/common/setting_field.h"
#include "ui/common/wording.h"
#include "ui/plots/recording_plot.h"

namespace espalier::ui {

RecordingWhy::RecordingWhy()
    : recording_(steadyComboBox()), plot_(new TimePlot(tr("The moments that mattered"))) {
    recording_->setAccessibleName(tr("Recording shown"));
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->addWidget(recording_);
    layout->addWidget(plot_, 1);
    connect(recording_, &QComboBox::activated, this, &RecordingWhy::plot);
}

void RecordingWhy::display(std::shared_ptr<const Evaluation> evaluation, Rows indices,
                           std::vector<Array> maps) {
    evaluation_ = std::move(evaluation);
    indices_ = std::move(indices);
    maps_ = std::move(maps);
    recording_->clear();
    for (const int32_t index : indices_) {
        const OutcomeCells cells =
            evaluation_->page().cellsOf(evaluation_->outcomes, index, evaluation_->schema.target);
        recording_->addItem(tr("%1: %2, predicted as %3")
                                .arg(text(evaluation_->table()->nameOf(evaluation_->outcomes.rows[index])),
                                     cells.truth, cells.prediction));
    }
    plot();
}

void RecordingWhy::plot() {
    constexpr size_t kMostChannels = 6, kOneMomentIn = 8;
    const Array& map = maps_[recording_->currentIndex()];
    const int64_t width = map.shape[1];
    Numbers sizes(width);
    for (int64_t cell = 0; const float effect : map.values) sizes[cell++ % width] += std::abs(effect);
    Rows channels = allRows(static_cast<int32_t>(width));
    std::ranges::stable_sort(channels, std::greater(), [&](int32_t channel) { return sizes[channel]; });
    channels.resize(std::min(channels.size(), kMostChannels));
    TimeFigure figure =
        figureOfRecording(evaluation_->samples(), evaluation_->schema.inputs.front(),
                          evaluation_->outcomes.rows[indices_[recording_->currentIndex()]], channels);
    std::vector<std::pair<float, QPointF>> moments;
    for (size_t lane = 0; lane < channels.size(); ++lane) {
        figure.traces[lane].colour = &theme::Colours::muted;
        for (int64_t step = 0; step < map.shape[0]; ++step)
            moments.emplace_back(std::abs(map.values[step * width + channels[lane]]),
                                 figure.traces[lane].points[step]);
    }
    std::ranges::stable_sort(moments, std::greater(), &std::pair<float, QPointF>::first);
    moments.resize(moments.size() / kOneMomentIn);
    TimeFigure::Trace& marks = figure.traces.emplace_back(
        TimeFigure::Trace{.style = TimeFigure::Trace::Style::Rings, .colour = &theme::Colours::validation});
    std::ranges::copy(std::views::values(moments), std::back_inserter(marks.points));
    std::ranges::sort(marks.points, {}, &QPointF::x);
    plot_->display(std::move(figure));
}

}  // namespace espalier::ui
