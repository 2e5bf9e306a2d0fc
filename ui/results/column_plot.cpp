#include "ui/results/column_plot.h"

#include <QComboBox>
#include <QLabel>
#include <QVBoxLayout>
#include <numeric>

#include "ui/common/widgets.h"
#include "ui/plots/plot_style.h"

namespace espalier::ui {

ColumnPlot::ColumnPlot() : line_(new QComboBox), words_(paragraph()), plot_(new QCustomPlot) {
    line_->setAccessibleName(tr("Curve of"));
    line_->setFixedWidth(130);
    line_->hide();
    plot_->setAccessibleName(tr("Column's curve"));
    plot_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Expanding);
    plot_->hide();
    auto* top = new QHBoxLayout;
    top->addWidget(line_);
    top->addWidget(words_, 1);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->addLayout(top);
    layout->addWidget(plot_, 1);
    connect(line_, &QComboBox::activated, this, &ColumnPlot::draw);
    connect(&job_, &Job::failed, this, [this](const QString& message) {
        words_->setText(sentence(message));
        plot_->hide();
    });
}

void ColumnPlot::display(std::shared_ptr<const Evaluation> evaluation, const QString& column) {
    job_.start([this, evaluation = std::move(evaluation), name = column.toStdString()](const OnProgress&) {
        const Dataset& dataset = *evaluation->dataset;
        return [this, isChance = evaluation->schema.target.units().empty(),
                isOfTwo = evaluation->schema.target.classes.size() == 2,
                curve = columnCurve(*evaluation->model, dataset.samples, rowsForCurves(dataset), name, {})] {
            const QString chosen = line_->currentText();
            curve_ = curve;
            isChance_ = isChance;
            line_->clear();
            for (const ColumnCurve::Line& line : curve.lines) line_->addItem(text(line.name));
            line_->setCurrentIndex(isOfTwo ? 1 : 0);
            line_->setCurrentText(chosen);
            line_->setVisible(line_->count() > 1);
            words_->setText(
                tr("The mean over %1, if each had this value. The band holds the middle 80% of them.")
                    .arg(text(counted(curve.rows, "row"))));
            draw();
        };
    });
}

void ColumnPlot::changeEvent(QEvent* event) {
    if (event->type() == QEvent::StyleChange && !curve_.lines.empty()) draw();
}

void ColumnPlot::draw() {
    const ColumnCurve::Line& line = curve_.lines[line_->currentIndex()];
    QVector<double> x(curve_.values.begin(), curve_.values.end());
    if (curve_.isOfCategories) std::iota(x.begin(), x.end(), 0);
    const QColor ink = theme::colours().training;
    QColor wash = ink;
    wash.setAlphaF(0.18F);
    plot_->clearPlottables();
    for (const Numbers* values : {&line.low, &line.high, &line.mean}) {
        QCPGraph* graph = plot_->addGraph();
        graph->setData(x, {values->begin(), values->end()});
        graph->setPen(values == &line.mean ? QPen(ink, 2) : QPen(Qt::NoPen));
    }
    if (curve_.isOfCategories) {
        plot_->graph(2)->setLineStyle(QCPGraph::lsNone);
        plot_->graph(2)->setScatterStyle({QCPScatterStyle::ssDisc, ink, 9});
        auto* ranges = new QCPErrorBars(plot_->xAxis, plot_->yAxis);
        ranges->setDataPlottable(plot_->graph(0));
        for (size_t point = 0; point < line.low.size(); ++point)
            ranges->addData(0, line.high[point] - line.low[point]);
        ranges->setWhiskerWidth(0);
        ranges->setSymbolGap(0);
        ranges->setPen(QPen(wash, 12, Qt::SolidLine, Qt::FlatCap));
    } else {
        plot_->graph(1)->setBrush(wash);
        plot_->graph(1)->setChannelFillGraph(plot_->graph(0));
    }
    stylePlot(*plot_);
    plot_->rescaleAxes();
    plot_->yAxis->scaleRange(1.1);
    plot_->xAxis->setLabel(text(curve_.column));
    plot_->yAxis->setLabel(isChance_ ? tr("Probability of %1").arg(text(line.name)) : text(line.name));
    labelPoints();
    plot_->show();
    plot_->replot(QCustomPlot::rpQueuedReplot);
}

void ColumnPlot::labelPoints() {
    const auto count = static_cast<int>(curve_.values.size());
    plot_->xAxis->setTickLabelRotation(curve_.isOfCategories && count > 4 ? 50 : 0);
    if (!curve_.isOfCategories && !curve_.isOfDates) return;
    const auto ticker = QSharedPointer<QCPAxisTickerText>::create();
    for (int point = curve_.isOfDates ? count / 8 : 0; point < count;
         point += curve_.isOfDates ? count / 4 + 1 : 1)
        ticker->addTick(curve_.isOfDates ? curve_.values[point] : point,
                        fontMetrics().elidedText(text(curve_.labels[point]), Qt::ElideRight, 110));
    plot_->xAxis->setTicker(ticker);
    if (curve_.isOfCategories) plot_->xAxis->setRange(-0.6, count - 0.4);
}

}  // namespace espalier::ui
