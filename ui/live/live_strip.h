// The strip under the canvas that shows how the design does: its score, its curves, its predictions, and the
// others that were tried.
#pragma once

#include <QFrame>

#include "ui/live/live_design.h"

class QStackedLayout;

namespace espalier::ui {

class CurvePlot;
class LandscapePlot;
class SampleList;
class TrialPlot;

class LiveStrip : public QFrame {
    Q_OBJECT
public:
    /// Designs are trained while it is in sight.
    explicit LiveStrip(Document& document);

    const LiveDesign& design() const { return *design_; }

protected:
    void showEvent(QShowEvent* event) override;
    void hideEvent(QHideEvent* event) override;

private:
    void refresh();
    void plot(const TriedDesign& design);

    LiveDesign* design_;
    QLabel *title_, *score_, *comparison_, *method_;
    QWidget* plots_;
    CurvePlot* curves_;
    QStackedLayout* predictions_;
    LandscapePlot* landscape_;
    SampleList* samples_;
    TrialPlot* designs_;
    std::shared_ptr<const Scored> plotted_;
};

}  // namespace espalier::ui
