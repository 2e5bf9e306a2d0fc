// Draws a stretch of a chart, on screen or into a file.
#pragma once

#include <qcustomplot.h>

#include "ui/common/theme.h"
#include "ui/plots/chart.h"

namespace espalier::ui {

class ChartCanvas : public QCustomPlot {
public:
    ChartCanvas();

    /// The upright axis fits what is in sight. With no `stretch`, that is everything.
    void lay(const Chart& chart, std::optional<QCPRange> stretch, const theme::Colours& colours);

    static QCPRange wholeOf(const Chart& chart);

private:
    void addSeries(const Series& series, bool positiveOnly, const theme::Colours& colours);
    void addMarks(const std::vector<Mark>& marks, const theme::Colours& colours);
    void fitUpright(const Chart& chart);
};

/// The bytes of a ".png" or ".pdf", in the light theme and with a legend.
std::string pictureOf(const Chart& chart, std::optional<QCPRange> stretch, std::string_view ending);

}  // namespace espalier::ui
