// One layer as it trains: its figures, its histograms, and for a convolution its filters and feature maps.
#pragma once

#include "core/analysis/probes.h"
#include "ui/plots/picture_wall.h"

class QLabel;
class QSpinBox;

namespace espalier::ui {

class HistogramPlot;

/// One of the figures that a probe gives for each layer.
struct Measure {
    QString name;
    double LayerFigures::* figure;
    bool isShare;

    QString text(double value) const;
};

const std::vector<Measure>& measures();

class LayerDetail : public QWidget {
    Q_OBJECT
public:
    struct Pictures {
        std::vector<Tile> filters, featureMaps;
        QImage sample;
        /// How many there are to choose from.
        int samples = 0;
    };

    /// It may be called on any thread.
    static Pictures picturesOf(const Probe& probe);

    LayerDetail();

    void display(const QString& title, const LayerFigures& figures, const Probe& probe,
                 const Pictures& pictures);
    /// In place of all that.
    void say(const QString& title, const QString& words);
    /// Counted from 0, among the validation samples.
    int sample() const;

signals:
    void sampleChanged();

private:
    QLabel *title_, *figures_, *filtersTitle_, *samplePicture_;
    HistogramPlot *weights_, *activations_, *gradients_;
    PictureWall *filters_, *featureMaps_;
    QWidget* mapsTitle_;
    QSpinBox* sample_;
};

}  // namespace espalier::ui
