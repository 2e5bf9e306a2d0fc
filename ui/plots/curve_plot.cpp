#include "ui/plots/curve_plot.h"

#include <QMenu>
#include <QToolButton>

#include "core/data/io/files.h"
#include "ui/common/widgets.h"
#include "ui/document/dialogs.h"
#include "ui/plots/chart_canvas.h"

namespace espalier::ui {
namespace {

std::optional<QCPRange> rangeOf(const CurvePlot::Stretch& stretch) {
    return stretch ? std::optional(QCPRange(stretch->first, stretch->second)) : std::nullopt;
}

}  // namespace

CurvePlot::CurvePlot(const Document& document)
    : document_(document),
      canvas_(new ChartCanvas),
      title_(label({}, "heading")),
      readout_(label({}, "muted")) {
    canvas_->setMinimumHeight(90);
    canvas_->setFocusPolicy(Qt::StrongFocus);
    canvas_->setAccessibleName(tr("Plotting area"));
    canvas_->installEventFilter(this);
    readout_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    readout_->setAccessibleName(tr("Values under the pointer"));
    auto* saving = new QAction(theme::icon("save"), tr("Save the plot"), this);
    QToolButton* saveButton = toolButton(saving);
    saveButton->setFocusPolicy(Qt::TabFocus);
    auto* formats = new QMenu(this);
    for (const QString format : {"PNG", "PDF", "CSV"})
        formats->addAction(tr("Save as %1...").arg(format), this,
                           [this, format] { save('.' + format.toLower().toStdString()); });
    connect(saving, &QAction::triggered, this,
            [=] { formats->popup(saveButton->mapToGlobal(saveButton->rect().bottomLeft())); });

    auto* heading = new QHBoxLayout;
    heading->setContentsMargins(6, 0, 4, 0);
    heading->setSpacing(10);
    heading->addWidget(title_);
    heading->addWidget(readout_, 1);
    heading->addWidget(saveButton);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->setSpacing(0);
    layout->addLayout(heading);
    layout->addWidget(canvas_, 1);
}

void CurvePlot::display(Chart chart) {
    if (chart.across != chart_.across) stretch_.reset();
    chart_ = std::move(chart);
    title_->setText(chart_.figure);
    setAccessibleName(tr("%1 plot").arg(chart_.figure));
    redraw();
}

void CurvePlot::zoomTo(Stretch stretch) {
    stretch_ = std::move(stretch);
    redraw();
}

void CurvePlot::redraw() {
    if (!canvas_->isVisible()) return;
    canvas_->lay(chart_, rangeOf(stretch_), theme::colours());
    canvas_->replot(QCustomPlot::rpQueuedReplot);
}

void CurvePlot::moveEndsTo(double left, double right) {
    const QCPRange whole = ChartCanvas::wholeOf(chart_);
    const QCPRange wanted = QCPRange(canvas_->xAxis->pixelToCoord(left), canvas_->xAxis->pixelToCoord(right))
                                .bounded(whole.lower, whole.upper);
    if (wanted.size() < wanted.upper * 1e-7) return;
    zoomTo(wanted.size() < whole.size() * (1 - 1e-9) ? Stretch({wanted.lower, wanted.upper}) : std::nullopt);
    emit zoomed(stretch_);
}

void CurvePlot::zoom(double factor, double anchor) {
    const QRectF area = canvas_->axisRect()->rect();
    moveEndsTo(anchor + (area.left() - anchor) / factor, anchor + (area.right() - anchor) / factor);
}

bool CurvePlot::obey(int key) {
    const QRectF area = canvas_->axisRect()->rect();
    if (key == Qt::Key_Plus || key == Qt::Key_Equal || key == Qt::Key_Minus) {
        zoom(key == Qt::Key_Minus ? 1 / 1.5 : 1.5, area.center().x());
    } else if (key == Qt::Key_Left || key == Qt::Key_Right) {
        const double shift = area.width() / (key == Qt::Key_Left ? -5 : 5);
        moveEndsTo(area.left() + shift, area.right() + shift);
    } else if (key == Qt::Key_F) {
        zoomTo({});
        emit zoomed({});
    } else {
        return false;
    }
    return true;
}

void CurvePlot::showValuesAt(double x) {
    QStringList values;
    std::optional<double> position;
    for (const Series& series : chart_.series) {
        if (series.points.empty() || series.style == Series::Style::Faint) continue;
        auto nearest = std::ranges::lower_bound(series.points, x, {}, &QPointF::x);
        if (nearest == series.points.end() ||
            (nearest != series.points.begin() && x - nearest[-1].x() < nearest->x() - x))
            --nearest;
        if (!position || std::abs(nearest->x() - x) < std::abs(*position - x)) position = nearest->x();
        values << (chart_.series.size() > 1 ? series.name.section(',', 0, 0).toLower() + ' ' : QString()) +
                      numberText(nearest->y()) + (chart_.isShare ? "%" : "");
    }
    if (!position) return;
    setRole(*readout_, "muted");
    readout_->setText(
        QString("%1 %2: %3")
            .arg(chart_.across,
                 *position < 1000 ? numberText(*position, 3) : QString::number(*position, 'f', 0),
                 values.join(", ")));
}

void CurvePlot::save(const std::string& ending) {
    try {
        const Path path = askToWrite(*window(), document_, tr("Save the Plot"), text(ending).mid(1).toUpper(),
                                     ending, '-' + chart_.figure.toLower().replace(' ', '-'));
        if (path.empty()) return;
        writeFile(path, ending == ".csv" ? csvOf(chart_) : pictureOf(chart_, rangeOf(stretch_), ending));
        readout_->setText(tr("Saved %1").arg(pathText(path.filename())));
    } catch (const Error& error) {
        tell(*window(), sentence(text(error.what())));
    }
}

bool CurvePlot::eventFilter(QObject* /*watched*/, QEvent* event) {
    const auto* pointer = event->isSinglePointEvent() ? static_cast<QSinglePointEvent*>(event) : nullptr;
    switch (event->type()) {
    case QEvent::Wheel:
        zoom(std::pow(1.002, static_cast<QWheelEvent*>(event)->angleDelta().y()), pointer->position().x());
        return true;
    case QEvent::MouseButtonPress:
        draggedFrom_ = pointer->position().x();
        return false;
    case QEvent::MouseMove:
        if (pointer->buttons() != Qt::NoButton && stretch_) {
            const QRectF area = canvas_->axisRect()->rect();
            const double shift =
                std::exchange(draggedFrom_, pointer->position().x()) - pointer->position().x();
            moveEndsTo(area.left() + shift, area.right() + shift);
        }
        showValuesAt(canvas_->xAxis->pixelToCoord(pointer->position().x()));
        return true;
    case QEvent::MouseButtonDblClick:
        return obey(Qt::Key_F);
    case QEvent::KeyPress:
        return obey(static_cast<QKeyEvent*>(event)->key());
    case QEvent::Leave:
        readout_->clear();
        return false;
    case QEvent::Show:
    case QEvent::Resize:
    case QEvent::StyleChange:
        QTimer::singleShot(0, this, &CurvePlot::redraw);
        return false;
    default:
        return false;
    }
}

}  // namespace espalier::ui
