#include "ui/plots/histogram_plot.h"

#include <QHelpEvent>
#include <QPainter>
#include <QToolTip>

#include "ui/common/theme.h"

namespace espalier::ui {
namespace {

QString shortText(double value) { return numberText(value, 2); }

}  // namespace

HistogramPlot::HistogramPlot(const QString& title) {
    setAccessibleName(title);
    setMinimumSize(100, 120);
    setMaximumHeight(260);
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
    hide();
}

void HistogramPlot::display(Histogram histogram) {
    histogram_ = std::move(histogram);
    setAccessibleDescription(tr("%1 ± %2").arg(shortText(histogram_.mean), shortText(histogram_.deviation)));
    setVisible(!histogram_.counts.empty());
    update();
}

void HistogramPlot::paintEvent(QPaintEvent* /*event*/) {
    if (histogram_.counts.empty()) return;
    const theme::Colours& colours = theme::colours();
    QPainter painter(this);
    const int line = fontMetrics().height();
    painter.drawText(rect(), Qt::AlignTop, accessibleName());
    painter.setPen(colours.muted);
    painter.drawText(rect().adjusted(0, line, 0, 0), Qt::AlignTop, accessibleDescription());
    painter.drawText(rect(), Qt::AlignBottom, shortText(histogram_.least));
    painter.drawText(rect(), Qt::AlignBottom | Qt::AlignRight, shortText(histogram_.most));
    const QRectF area = rect().adjusted(0, 2 * line + 4, 0, -line - 3);
    const double pitch = area.width() / static_cast<double>(histogram_.counts.size());
    // By the root, so that a peak at zero does not flatten all else.
    const double tallest = std::sqrt(std::ranges::max(histogram_.counts));
    painter.setRenderHint(QPainter::Antialiasing);
    double left = area.left();
    for (const int64_t count : histogram_.counts) {
        const double height = count > 0 ? std::max(1.0, area.height() * std::sqrt(count) / tallest) : 0;
        painter.fillRect(
            QRectF(std::exchange(left, left + pitch), area.bottom() - height, pitch * 0.85, height),
            colours.training);
    }
    painter.setPen(colours.strongBorder);
    painter.drawLine(area.bottomLeft(), area.bottomRight());
}

bool HistogramPlot::event(QEvent* event) {
    if (event->type() != QEvent::ToolTip || histogram_.counts.empty()) return QWidget::event(event);
    const auto* help = static_cast<QHelpEvent*>(event);
    const int64_t bins = std::ssize(histogram_.counts),
                  bin = std::clamp<int64_t>(help->x() * bins / width(), 0, bins - 1);
    const auto edge = [&](int64_t index) {
        return shortText(std::lerp(histogram_.least, histogram_.most,
                                   static_cast<double>(index) / static_cast<double>(bins)));
    };
    QToolTip::showText(help->globalPos(),
                       tr("%1 from %2 to %3. Heights go by the square root.")
                           .arg(histogram_.counts[bin])
                           .arg(edge(bin), edge(bin + 1)),
                       this);
    return true;
}

}  // namespace espalier::ui
