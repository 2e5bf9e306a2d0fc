// A chart under its title, to read with the pointer, to zoom and to save.
#pragma once

#include <QWidget>

#include "ui/document/document.h"
#include "ui/plots/chart.h"

class QLabel;

namespace espalier::ui {

class ChartCanvas;

class CurvePlot : public QWidget {
    Q_OBJECT
public:
    /// From left to right, on the axis; none for everything.
    using Stretch = std::optional<std::pair<double, double>>;

    /// Files are saved beside the document.
    explicit CurvePlot(const Document& document);

    void display(Chart chart);
    const Chart& chart() const { return chart_; }
    void zoomTo(Stretch stretch);
    const Stretch& stretch() const { return stretch_; }

signals:
    /// By the user.
    void zoomed(espalier::ui::CurvePlot::Stretch stretch);

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    void redraw();
    /// Moves the ends of the axis to what is now at these pixels.
    void moveEndsTo(double left, double right);
    void zoom(double factor, double anchor);
    bool obey(int key);
    void showValuesAt(double x);
    void save(const std::string& ending);

    const Document& document_;
    Chart chart_;
    Stretch stretch_;
    ChartCanvas* canvas_;
    QLabel *title_, *readout_;
    double draggedFrom_ = 0;
};

}  // namespace espalier::ui
