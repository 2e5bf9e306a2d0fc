// How every plot looks.
#pragma once

#include <qcustomplot.h>

#include "ui/common/theme.h"
#include "ui/common/wording.h"

namespace espalier::ui {

/// Round values, written as all the window's numbers are, and never so close that their labels meet.
class FittingTicker : public QCPAxisTicker {
public:
    explicit FittingTicker(const QCPAxis& axis) : axis_(axis) {}

protected:
    double getTickStep(const QCPRange& range) override {
        const QFontMetrics font(axis_.tickLabelFont());
        const bool isAcross = axis_.orientation() == Qt::Horizontal;
        // The axis's own length is not known until its labels are.
        const int room = std::max(40, isAcross ? axis_.parentPlot()->viewport().width() - 110
                                               : axis_.parentPlot()->viewport().height() - 56);
        const double power = std::pow(10, std::floor(std::log10(range.size() / 8)));
        double step = power;
        for (const double factor : {1, 2, 5, 10, 20, 50}) {
            step = factor * power;
            const auto widthAt = [&](double end) {
                return font.horizontalAdvance(numberText(std::round(end / step) * step, kDigits));
            };
            const int needed =
                isAcross ? std::max({widthAt(range.lower), widthAt(range.upper), widthAt(step), 30}) + 14
                         : font.height() + 8;
            if (step * 8 >= range.size() && step / range.size() * room >= needed) break;
        }
        return step;
    }

    QString getTickLabel(double tick, const QLocale& /*locale*/, QChar /*format*/,
                         int /*precision*/) override {
        return numberText(tick, kDigits);
    }

private:
    static constexpr int kDigits = 10;
    const QCPAxis& axis_;
};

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
        if (!axis->ticker().dynamicCast<QCPAxisTickerLog>())
            axis->setTicker(QSharedPointer<FittingTicker>::create(*axis));
    }
}

}  // namespace espalier::ui
