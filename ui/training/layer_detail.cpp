#include "ui/training/layer_detail.h"

#include <QHBoxLayout>
#include <QSpinBox>

#include "core/data/images/sample_picture.h"
#include "ui/common/widgets.h"
#include "ui/plots/histogram_plot.h"

namespace espalier::ui {
namespace {

constexpr int64_t kMostTiles = 64;

/// In colour if it reads three channels; otherwise its part for the channel that it weighs most.
QImage filterImage(const Array& weight, int64_t filter) {
    const int64_t channels = weight.shape[1], area = weight.shape[2] * weight.shape[3];
    const std::span own = std::span(weight.values).subspan(filter * channels * area, channels * area);
    const auto largest = std::ranges::max_element(own, {}, [](float value) { return std::abs(value); });
    const float reach = std::abs(*largest);
    return channels == 3 ? imageOf(own, {3, weight.shape[2], weight.shape[3]}, -reach, reach)
                         : imageOf(own.subspan((largest - own.begin()) / area * area, area),
                                   {1, weight.shape[2], weight.shape[3]}, -reach, reach);
}

}  // namespace

QString Measure::text(double value) const {
    return isShare ? QString::number(100 * value, 'f', 0) + '%' : QString::number(value, 'g', 2);
}

const std::vector<Measure>& measures() {
    static const std::vector<Measure> kMeasures{
        {QObject::tr("Gradient size"), &LayerFigures::gradientSize, false},
        {QObject::tr("Dead units"), &LayerFigures::deadShare, true},
        {QObject::tr("Activation size"), &LayerFigures::activationSize, false},
        {QObject::tr("Weight size"), &LayerFigures::weightSize, false},
        {QObject::tr("Time on the CPU"), &LayerFigures::timeShare, true}};
    return kMeasures;
}

LayerDetail::Pictures LayerDetail::picturesOf(const Probe& probe) {
    Pictures pictures;
    if (const Shape& shape = probe.filters.shape; !shape.empty() && shape[2] * shape[3] > 1) {
        for (int64_t filter = 0; filter < std::min(shape[0], kMostTiles); ++filter)
            pictures.filters.push_back({filterImage(probe.filters, filter),
                                        {},
                                        tr("Filter %1 of %2").arg(filter + 1).arg(shape[0])});
    }
    if (const Shape& shape = probe.featureMaps.shape; !shape.empty()) {
        for (int64_t channel = 0, area = shape[2] * shape[3]; channel < std::min(shape[1], kMostTiles);
             ++channel) {
            const std::span own = std::span(probe.featureMaps.values).subspan(channel * area, area);
            const auto [least, most] = std::ranges::minmax(own);
            pictures.featureMaps.push_back({imageOf(own, {1, shape[2], shape[3]}, least, most),
                                            {},
                                            tr("Channel %1 of %2, from %3 to %4")
                                                .arg(channel + 1)
                                                .arg(shape[1])
                                                .arg(least, 0, 'g', 2)
                                                .arg(most, 0, 'g', 2)});
        }
    }
    return pictures;
}

LayerDetail::LayerDetail()
    : title_(paragraph({}, "heading")),
      figures_(paragraph()),
      filtersTitle_(label(tr("Filters"))),
      samplePicture_(label()),
      weights_(new HistogramPlot(tr("Weights"))),
      activations_(new HistogramPlot(tr("Activations"))),
      gradients_(new HistogramPlot(tr("Gradients"))),
      filters_(new PictureWall(tr("Filters"))),
      featureMaps_(new PictureWall(tr("Feature maps"))),
      mapsTitle_(new QWidget),
      sample_(new QSpinBox) {
    figures_->setAccessibleName(tr("Figures of the layer"));
    sample_->setAccessibleName(tr("Sample"));
    sample_->setRange(1, 1);
    filters_->setFixedHeight(64);
    auto* histograms = new QHBoxLayout;
    histograms->setContentsMargins(0, 6, 0, 4);
    histograms->setSpacing(18);
    for (HistogramPlot* plot : {weights_, activations_, gradients_}) histograms->addWidget(plot, 1);
    auto* chooser = new QHBoxLayout(mapsTitle_);
    chooser->setContentsMargins(0, 0, 0, 0);
    for (QWidget* part :
         std::array<QWidget*, 3>{label(tr("Feature maps of sample")), sample_, samplePicture_})
        chooser->addWidget(part);
    chooser->addStretch();
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(8, 0, 8, 0);
    layout->setSpacing(4);
    layout->addWidget(title_);
    layout->addWidget(figures_);
    layout->addLayout(histograms, 20);
    for (QWidget* part : std::array<QWidget*, 3>{filtersTitle_, filters_, mapsTitle_})
        layout->addWidget(part);
    layout->addWidget(featureMaps_, 30);
    layout->addStretch(1);
    connect(sample_, &QSpinBox::valueChanged, this, &LayerDetail::sampleChanged);
}

int LayerDetail::sample() const { return sample_->value() - 1; }

void LayerDetail::display(const QString& title, const LayerFigures& figures, const Probe& probe,
                          const Pictures& pictures) {
    title_->setText(title);
    QStringList parts;
    for (const Measure& measure : measures()) {
        if (const double value = figures.*measure.figure; !std::isnan(value))
            parts << QString(measure.name + ' ' + measure.text(value)).replace(' ', QChar::Nbsp);
    }
    figures_->setText(parts.join("  ·  "));
    weights_->display(probe.weights);
    activations_->display(probe.activations);
    gradients_->display(probe.gradients);
    filters_->display(pictures.filters, 24);
    featureMaps_->display(pictures.featureMaps, 52);
    for (QWidget* part : std::array<QWidget*, 2>{filtersTitle_, filters_})
        part->setVisible(!pictures.filters.empty());
    for (QWidget* part : std::array<QWidget*, 2>{mapsTitle_, featureMaps_})
        part->setVisible(!pictures.featureMaps.empty());
    if (pictures.samples > 0) sample_->setMaximum(pictures.samples);
    samplePicture_->setPixmap(pictures.sample.isNull()
                                  ? QPixmap()
                                  : QPixmap::fromImage(pictures.sample.scaled(56, 28, Qt::KeepAspectRatio,
                                                                              Qt::SmoothTransformation)));
}

void LayerDetail::say(const QString& title, const QString& words) {
    display(title, {}, Probe(), {});
    figures_->setText(words);
}

}  // namespace espalier::ui
