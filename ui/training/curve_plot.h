// One figure over the epochs, for training and for validation.
#pragma once

#include <QWidget>

class QCPGraph;
class QCustomPlot;
class QLabel;

namespace espalier::ui {

class CurvePlot : public QWidget {
    Q_OBJECT
public:
    enum class Curve { Training, Validation };

    CurvePlot();

    /// Empties the curves. A share is shown in per cent.
    void reset(const QString& figure, bool isShare);
    void add(Curve curve, double epoch, double value);
    int pointCount(Curve curve) const;
    void redraw(double epochs);

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    QCPGraph* graphOf(Curve curve) const;
    void applyTheme();
    void showValuesAt(double epoch);

    QCustomPlot* plot_;
    QLabel *title_, *readout_;
    bool isShare_ = false;
    double epochs_ = 1;
};

}  // namespace espalier::ui
