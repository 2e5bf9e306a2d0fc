// How every plot looks.
#pragma once

#include <qcustomplot.h>

#include "ui/common/theme.h"

namespace espalier::ui {

/// To be called again when the theme changes.
inline void stylePlot(QCustomPlot& plot, const theme::Colours& colours = theme::colours()) {
    QFont small = QApplication::font();
    small.setPointSizeF(small.pointSizeF() * 0.9);
    plot.setBackground(colours.surface);
    for (QCPAxis* axis : {plot.xAxis, plot.yAxis}) {
        axis->setBasePen(QPen(colours.strongBorder));
        axis->setTickPen(Qt::NoPen);
        axis->setSubTicks(false);
        axis->setTickLabelColor(colours.muted);
        axis->setLabelColor(colours.muted);
        axis->setTickLabelFont(small);
        axis->setLabelFont(small);
        axis->grid()->setPen(QPen(colours.border));
        axis->grid()->setZeroLinePen(Qt::NoPen);
        axis->ticker()->setTickStepStrategy(QCPAxisTicker::tssReadability);
    }
}

}  // namespace espalier::ui
