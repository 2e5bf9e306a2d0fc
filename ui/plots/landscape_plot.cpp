#include "ui/plots/landscape_plot.h"

#include "ui/common/widgets.h"
#include "ui/plots/plot_style.h"

namespace espalier::ui {
namespace {

constexpr int kMostInLegend = 12;

int cellAt(const Landscape::Axis& axis, double position) {
    return axis.cells == 1
               ? 0
               : std::clamp(qRound((position - axis.least) / (axis.most - axis.least) * (axis.cells - 1)), 0,
                            axis.cells - 1);
}

}  // namespace

LandscapePlot::LandscapePlot() : plot_(new QCustomPlot), readout_(label({}, "muted")) {
    setAccessibleName(tr("Map of predictions"));
    plot_->setFocusPolicy(Qt::NoFocus);
    plot_->setAutoAddPlottableToLegend(false);
    auto* side = new QCPLayoutGrid;
    plot_->plotLayout()->addElement(0, 1, side);
    plot_->plotLayout()->setColumnStretchFactor(1, 0.001);
    side->addElement(0, 0, plot_->legend);
    side->addElement(1, 0, new QCPLayoutElement(plot_));
    side->setRowStretchFactor(0, 0.001);
    side->setMargins({0, 12, 6, 0});
    plot_->legend->setVisible(true);
    plot_->legend->setBorderPen(Qt::NoPen);
    plot_->legend->setBrush(Qt::NoBrush);
    readout_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->setSpacing(0);
    layout->addWidget(plot_, 1);
    layout->addWidget(readout_);
    connect(plot_, &QCustomPlot::afterLayout, this, &LandscapePlot::equaliseAxes);
    connect(plot_, &QCustomPlot::mouseMove, this,
            [this](const QMouseEvent* event) { showValueAt(event->position()); });
}

void LandscapePlot::display(Landscape land, const TargetSchema& target) {
    land_ = std::move(land);
    target_ = target;
    const auto [least, most] = std::ranges::minmax(land_.points, {}, &Landscape::Point::truth);
    least_ = least.truth;
    most_ = most.truth;
    plot_->clearGraphs();
    plot_->clearItems();
    stylePlot(*plot_);
    plot_->legend->setTextColor(theme::colours().text);
    plot_->xAxis->setLabel(text(land_.across.name));
    plot_->xAxis->setRange(land_.across.least, land_.across.most);
    land_.up.cells > 1 ? addMap() : addCurve();
    addPoints();
    equalisedFor_ = {};
    plot_->replot(QCustomPlot::rpQueuedReplot);
}

void LandscapePlot::equaliseAxes() {
    const QSize room = plot_->axisRect()->size();
    const double across = land_.across.most - land_.across.least, up = land_.up.most - land_.up.least;
    // Ranges far apart are of unlike units. The ticks' labels may move the margins a little, which must not
    // start a loop.
    if (land_.up.cells == 1 || across > 3 * up || up > 3 * across || room.isEmpty() ||
        (std::abs(room.width() - equalisedFor_.width()) < 12 && room.height() == equalisedFor_.height()))
        return;
    equalisedFor_ = room;
    const double perPixel = std::max(across / room.width(), up / room.height());
    plot_->xAxis->setRange(land_.across.least + across / 2, perPixel * room.width(), Qt::AlignCenter);
    plot_->yAxis->setRange(land_.up.least + up / 2, perPixel * room.height(), Qt::AlignCenter);
    plot_->replot(QCustomPlot::rpQueuedReplot);
}

QColor LandscapePlot::colourOf(double value) const {
    const theme::Colours& colours = theme::colours();
    if (!land_.chances.empty()) return colours.ofSeries(static_cast<int>(value));
    return theme::mixed(colours.ofSeries(0), colours.ofSeries(1),
                        most_ > least_ ? (value - least_) / (most_ - least_) : 0);
}

void LandscapePlot::addMap() {
    plot_->yAxis->setLabel(text(land_.up.name));
    plot_->yAxis->setRange(land_.up.least, land_.up.most);
    QImage map(land_.across.cells, land_.up.cells, QImage::Format_RGB32);
    const double chance = 1 / static_cast<double>(std::max<size_t>(target_.classes.size(), 2));
    for (int cell = 0; cell < std::ssize(land_.predicted); ++cell) {
        const double strength =
            land_.chances.empty() ? 0.6 : 0.08 + 0.34 * (land_.chances[cell] - chance) / (1 - chance);
        map.setPixelColor(cell % map.width(), map.height() - 1 - cell / map.width(),
                          theme::mixed(theme::colours().surface, colourOf(land_.predicted[cell]), strength));
    }
    auto* item = new QCPItemPixmap(plot_);
    item->setLayer("background");
    item->setPixmap(QPixmap::fromImage(map));
    item->setScaled(true, Qt::IgnoreAspectRatio);
    item->topLeft->setCoords(land_.across.least, land_.up.most);
    item->bottomRight->setCoords(land_.across.most, land_.up.least);
    for (QCPAxis* axis : {plot_->xAxis, plot_->yAxis}) axis->grid()->setPen(Qt::NoPen);
}

void LandscapePlot::addCurve() {
    QCPGraph* curve = plot_->addGraph();
    for (int cell = 0; cell < land_.across.cells; ++cell)
        curve->addData(std::lerp(land_.across.least, land_.across.most, cell / (land_.across.cells - 1.0)),
                       land_.predicted[cell]);
    curve->setPen(QPen(theme::colours().training, 2));
    curve->setName(tr("Predicted"));
    curve->addToLegend();
    plot_->yAxis->setLabel(target_.columns.empty() ? tr("Target") : text(target_.columns.front().name));
    const double margin = most_ > least_ ? (most_ - least_) / 8 : 1;
    plot_->yAxis->setRange(least_ - margin, most_ + margin);
}

void LandscapePlot::addPoints() {
    constexpr double kShades = 4;
    const bool isMap = land_.up.cells > 1;
    std::map<std::pair<bool, double>, std::vector<QPointF>> groups;
    for (const auto& [x, y, truth, isHeldOut] : land_.points) {
        const double shade = (most_ - least_) / kShades;
        const double group = !land_.chances.empty() ? truth
                             : isMap && shade > 0   ? least_ + std::round((truth - least_) / shade) * shade
                                                    : least_;
        groups[{isHeldOut, group}].emplace_back(x, isMap ? y : truth);
    }
    // Shapes tell classes apart as well as colours do.
    constexpr std::array kShapes{QCPScatterStyle::ssCircle, QCPScatterStyle::ssSquare,
                                 QCPScatterStyle::ssTriangle, QCPScatterStyle::ssDiamond,
                                 QCPScatterStyle::ssTriangleInverted};
    const double size = std::clamp(height() / 55.0, 4.0, 7.0);
    const bool holdsAnyOut = land_.points.back().isHeldOut;
    for (const auto& [key, points] : groups) {
        const auto [isHeldOut, group] = key;
        const QColor ink = isMap       ? colourOf(group)
                           : isHeldOut ? theme::colours().validation
                                       : theme::colours().muted;
        QCPGraph* graph = plot_->addGraph();
        for (const QPointF point : points) graph->addData(point.x(), point.y());
        graph->setLineStyle(QCPGraph::lsNone);
        graph->setAdaptiveSampling(false);
        graph->setScatterStyle(
            {kShapes[!land_.chances.empty() ? static_cast<size_t>(group) % kShapes.size() : 0],
             isHeldOut ? theme::colours().text : ink, ink, isHeldOut ? size : size / 2});
        graph->setName(!land_.chances.empty() ? text(target_.classes[static_cast<size_t>(group)]).left(20)
                       : isMap                ? numberText(group, 3)
                                              : tr("True"));
        if (isHeldOut == holdsAnyOut && plot_->legend->itemCount() < kMostInLegend) graph->addToLegend();
    }
}

void LandscapePlot::showValueAt(QPointF pixel) {
    if (land_.predicted.empty() || !plot_->axisRect()->rect().contains(pixel.toPoint()))
        return readout_->clear();
    const double x = plot_->xAxis->pixelToCoord(pixel.x()), y = plot_->yAxis->pixelToCoord(pixel.y());
    const int cell = cellAt(land_.up, y) * land_.across.cells + cellAt(land_.across, x);
    if (x < land_.across.least || x > land_.across.most ||
        (land_.up.cells > 1 && (y < land_.up.least || y > land_.up.most)))
        return readout_->clear();
    const double value = land_.predicted[cell];
    readout_->setText(tr("At %1: %2")
                          .arg(numberText(x) + (land_.up.cells > 1 ? ", " + numberText(y) : QString()),
                               !land_.chances.empty()
                                   ? text(target_.classes[static_cast<size_t>(value)]) +
                                         QString(", %1%").arg(qRound(100 * land_.chances[cell]))
                                   : numberText(value)));
}

}  // namespace espalier::ui
