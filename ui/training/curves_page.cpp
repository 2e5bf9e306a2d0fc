#include "ui/training/curves_page.h"

#include <QCheckBox>
#include <QComboBox>
#include <QGridLayout>
#include <QSlider>

#include "ui/common/widgets.h"

namespace espalier::ui {

CurvesPage::CurvesPage(const Document& document, const LiveRun& run)
    : document_(document),
      run_(run),
      plots_{new CurvePlot(document), new CurvePlot(document), new CurvePlot(document)} {
    auto* layout = new QGridLayout(this);
    layout->setContentsMargins(4, 8, 0, 0);
    layout->addLayout(makeOptions(), 0, 0, 1, 2);
    layout->addWidget(plots_[0], 1, 0, 2, 1);
    layout->addWidget(plots_[1], 1, 1);
    layout->addWidget(plots_[2], 2, 1);
    layout->setRowStretch(1, 3);
    layout->setRowStretch(2, 2);
    layout->setColumnStretch(0, 1);
    layout->setColumnStretch(1, 1);
    for (CurvePlot* plot : plots_) {
        for (CurvePlot* other : plots_) {
            if (other != plot) connect(plot, &CurvePlot::zoomed, other, &CurvePlot::zoomTo);
        }
        connect(&run, &LiveRun::replaced, plot, [plot] { plot->zoomTo({}); });
    }
    connect(&run, &LiveRun::changed, this, &CurvesPage::refresh);
    connect(&document, &Document::dataChanged, this, &CurvesPage::refresh);
}

QLayout* CurvesPage::makeOptions() {
    auto* across = new QComboBox;
    across->setAccessibleName(tr("Plot by"));
    across->addItems({tr("By epoch"), tr("By step"), tr("By time")});
    auto* smoothing = new QSlider(Qt::Horizontal);
    smoothing->setAccessibleName(tr("Smoothing"));
    smoothing->setRange(0, 20);
    smoothing->setValue(qRound(20 * options_.smoothing));
    smoothing->setFixedWidth(110);
    auto* isLog = new QCheckBox(tr("Log scale"));
    isLog->setAccessibleName(isLog->text());
    const auto take = [=, this] {
        options_ = {static_cast<Across>(across->currentIndex()), smoothing->value() / 20.0,
                    isLog->isChecked()};
        refresh();
    };
    connect(across, &QComboBox::currentIndexChanged, this, take);
    connect(smoothing, &QSlider::valueChanged, this, take);
    connect(isLog, &QCheckBox::toggled, this, take);
    auto* row = new QHBoxLayout;
    row->setContentsMargins(4, 0, 10, 2);
    row->setSpacing(12);
    for (QWidget* part : std::array<QWidget*, 4>{across, isLog, label(tr("Smoothing"), "muted"), smoothing})
        row->addWidget(part);
    row->addStretch();
    row->addWidget(label("● " + tr("Training"), "training"));
    row->addWidget(label("● " + tr("Validation"), "validation"));
    return row;
}

void CurvesPage::showEvent(QShowEvent* /*event*/) { refresh(); }

void CurvesPage::refresh() {
    if (!isVisible()) return;
    const Dataset* dataset = document_.data().dataset.get();
    for (const Plotted figure : {Plotted::Loss, Plotted::Metric, Plotted::Rate}) {
        plots_[static_cast<size_t>(figure)]->display(
            run_.folder().empty() && dataset != nullptr
                ? emptyChart(dataset->binding.schema, figure, options_)
                : chartOf(run_.record(), figure, options_));
    }
}

}  // namespace espalier::ui
