// The run's layers, coloured by what a probe finds in them, beside the details of one.
#pragma once

#include "ui/runs/watch.h"
#include "ui/training/layer_detail.h"

class QComboBox;
class QScrollArea;

namespace espalier::ui {

class LayerMap;

class LayersPage : public QWidget {
    Q_OBJECT
public:
    explicit LayersPage(const LiveRun& run);

protected:
    void showEvent(QShowEvent* event) override;

private:
    void drawNetwork();
    void revealSelection();
    Watch::Look prepare();
    void colourMap();

    const LiveRun& run_;
    QComboBox* measure_;
    QLabel* moment_;
    QScrollArea* scroll_;
    LayerMap* map_;
    LayerDetail* detail_;
    std::vector<LayerFigures> figures_;
    bool isDrawn_ = false;
    Watch watch_;
};

}  // namespace espalier::ui
