#include "ui/training/layers_page.h"

#include <QComboBox>
#include <QGridLayout>
#include <QScrollArea>

#include "core/analysis/explanations.h"
#include "core/analysis/some_rows.h"
#include "core/data/images/sample_picture.h"
#include "ui/common/widgets.h"
#include "ui/training/layer_map.h"

namespace espalier::ui {

LayersPage::LayersPage(const LiveRun& run)
    : run_(run),
      measure_(new QComboBox),
      moment_(label({}, "muted")),
      scroll_(new QScrollArea),
      map_(new LayerMap),
      detail_(new LayerDetail),
      watch_(*this, run, [this] { return prepare(); }) {
    measure_->setAccessibleName(tr("Colour by"));
    for (const Measure& measure : measures()) measure_->addItem(measure.name);
    scroll_->setWidget(map_);
    scroll_->setFocusPolicy(Qt::NoFocus);
    map_->setAutoFillBackground(false);
    auto* top = new QHBoxLayout;
    top->setContentsMargins(12, 0, 12, 0);
    top->addWidget(label(tr("Colour by"), "muted"));
    top->addWidget(measure_, 1);
    auto* layout = new QGridLayout(this);
    layout->setContentsMargins(0, 8, 0, 0);
    layout->addLayout(top, 0, 0);
    layout->addWidget(scroll_, 1, 0);
    layout->addWidget(moment_, 2, 0, Qt::AlignHCenter);
    layout->addWidget(detail_, 0, 1, 3, 1);
    layout->setColumnStretch(1, 1);
    layout->setRowStretch(1, 1);

    connect(&run, &LiveRun::replaced, this, [this] { isDrawn_ = false; });
    connect(&run, &LiveRun::stateChanged, this, &LayersPage::drawNetwork);
    connect(measure_, &QComboBox::currentIndexChanged, this, &LayersPage::colourMap);
    connect(map_, &LayerMap::selectionChanged, this, &LayersPage::revealSelection);
    connect(map_, &LayerMap::selectionChanged, &watch_, &Watch::lookAgain);
    connect(detail_, &LayerDetail::sampleChanged, &watch_, &Watch::lookAgain);
    connect(&watch_, &Watch::failed, this, [this](const QString& message) {
        detail_->say(tr("The layers cannot be probed"), sentence(message));
    });
}

void LayersPage::showEvent(QShowEvent* /*event*/) { drawNetwork(); }

void LayersPage::drawNetwork() {
    constexpr int kNarrowest = 260, kWidest = 360;
    if (!isVisible()) return;
    if (!std::exchange(isDrawn_, true)) {
        figures_.clear();
        moment_->clear();
        const std::string before = map_->selected() != nullptr ? map_->selected()->layer->name : "";
        map_->display(run_.record().project);
        scroll_->setFixedWidth(std::clamp(map_->width() + 12, kNarrowest, kWidest));
        detail_->say({},
                     tr("While a network trains, its weights, activations and gradients are shown here."));
        const std::vector<DrawnLayer>& nodes = map_->drawing().nodes;
        const auto learned = std::ranges::find(
            nodes, Family::Learned, [](const DrawnLayer& node) { return node.definition->family; });
        if (learned != nodes.end()) map_->select(learned->layer->name);
        map_->select(before);
    }
    if (run_.status().divergedIn) map_->markFaulty(*run_.status().divergedIn);
}

void LayersPage::revealSelection() {
    const QPoint middle = map_->selected()->box.center().toPoint();
    scroll_->ensureVisible(middle.x(), middle.y(), 124, 60);
}

Watch::Look LayersPage::prepare() {
    const QString title = map_->selected() != nullptr
                              ? text(map_->selected()->layer->name) + "  ·  " + map_->selected()->summary()
                              : QString();
    return [this, title, index = map_->selectedLayer(), sample = detail_->sample()](
               const ModelSnapshot& snapshot, const Device& device) {
        const Rows rows = someValidationRows(snapshot.dataset->binding.split, 1000);
        const int32_t row = rows[sample % rows.size()];
        Probe probe = probeLayers(snapshot.model, *snapshot.dataset, {index, row, true}, device.threads);
        LayerDetail::Pictures pictures = LayerDetail::picturesOf(probe);
        pictures.samples = static_cast<int>(rows.size());
        if (snapshot.model.schema.hasPictures())
            pictures.sample = pictureOf(snapshot.dataset->samples, snapshot.model.schema.inputs.front(), row);
        return [this, title, index, step = snapshot.step, probe = std::move(probe),
                pictures = std::move(pictures)] {
            figures_ = probe.layers;
            moment_->setText(tr("After step %1").arg(countText(step)));
            colourMap();
            if (index != kNoLayer) detail_->display(title, figures_[index], probe, pictures);
        };
    };
}

void LayersPage::colourMap() {
    // Sizes are coloured by their logarithm, over this many powers of ten below the largest.
    constexpr double kDecades = 3;
    const Measure& measure = measures()[measure_->currentIndex()];
    double most = 0;
    for (const LayerFigures& layer : figures_) most = std::max(most, layer.*measure.figure);
    if (measure.figure == &LayerFigures::deadShare) most = 1;
    std::map<int, LayerMap::Reading> readings;
    for (int index = 0; index < std::ssize(figures_); ++index) {
        const double value = figures_[index].*measure.figure;
        if (std::isnan(value)) continue;
        const double share = value > 0 ? value / most : 0;
        readings[index] = {measure.isShare ? share : std::max(0.0, 1 + std::log10(share) / kDecades),
                           measure.text(value)};
    }
    map_->colour(readings);
}

}  // namespace espalier::ui
