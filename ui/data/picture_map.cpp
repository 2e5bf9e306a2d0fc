#include "ui/data/picture_map.h"

#include <QMouseEvent>
#include <QPainter>

#include "ui/common/theme.h"

namespace espalier::ui {
namespace {

constexpr int kKeyWidth = 130, kColours = 7;

/// There are fewer colours than classes, so later ones are squares.
void paintMark(QPainter& painter, QPointF centre, int label, bool isStray) {
    const theme::Colours& colours = theme::colours();
    painter.setPen(isStray ? QPen(colours.text, 1.5) : QPen(Qt::NoPen));
    painter.setBrush(label < 0 ? colours.faint : colours.ofSeries(label % kColours));
    const double radius = isStray ? 5 : 3.5;
    const QRectF mark(centre - QPointF(radius, radius), centre + QPointF(radius, radius));
    label / kColours % 2 == 0 ? painter.drawEllipse(mark) : painter.drawRect(mark);
}

}  // namespace

PictureMap::PictureMap(std::function<Tile(int32_t row)> tileOf) : tileOf_(std::move(tileOf)) {
    setAccessibleName(tr("Map of the pictures"));
    setMouseTracking(true);
    setFocusPolicy(Qt::ClickFocus);
}

void PictureMap::display(std::vector<Point> points, QStringList classes) {
    if (!std::ranges::equal(points, points_, {}, &Point::row, &Point::row)) chosen_.clear();
    points_ = std::move(points);
    classes_ = std::move(classes);
    hovered_ = -1;
    QPolygonF all;
    for (const Point& point : points_) all << point.position;
    bounds_ = all.boundingRect().adjusted(-0.5, -0.5, 0.5, 0.5);
    update();
}

void PictureMap::chooseNone() {
    chosen_.clear();
    update();
    emit choiceChanged();
}

QTransform PictureMap::toPixels() const {
    const QRectF area = QRectF(rect()).adjusted(8, 8, -kKeyWidth, -8);
    return QTransform()
        .translate(area.left(), area.top())
        .scale(area.width() / bounds_.width(), area.height() / bounds_.height())
        .translate(-bounds_.left(), -bounds_.top());
}

QPointF PictureMap::pixelOf(int32_t row) const {
    const auto point = std::ranges::lower_bound(points_, row, {}, &Point::row);
    return point == points_.end() ? QPointF() : toPixels().map(point->position);
}

const PictureMap::Point* PictureMap::pointAt(QPointF pixel) const {
    const auto distanceOf = [transform = toPixels(), pixel](const Point& point) {
        return QLineF(transform.map(point.position), pixel).length();
    };
    const auto nearest = std::ranges::min_element(points_, {}, distanceOf);
    return nearest != points_.end() && distanceOf(*nearest) < 10 ? &*nearest : nullptr;
}

void PictureMap::paintKey(QPainter& painter) const {
    const int line = fontMetrics().height() + 3,
              shown = std::min<int>(static_cast<int>(classes_.size()),
                                    std::min(2 * kColours, height() / line - 2));
    for (int index = 0; index <= shown; ++index) {
        const QPointF mark(width() - kKeyWidth + 18, (index + 1) * line);
        paintMark(painter, mark, index < shown ? index : -1, index == shown);
        painter.setPen(theme::colours().text);
        painter.drawText(mark + QPointF(11, fontMetrics().capHeight() / 2.0),
                         index < shown
                             ? fontMetrics().elidedText(classes_[index], Qt::ElideRight, kKeyWidth - 32)
                             : tr("stray"));
    }
}

void PictureMap::paintEvent(QPaintEvent* /*event*/) {
    if (points_.empty()) return;
    QPainter painter(this);
    painter.setRenderHints(QPainter::Antialiasing | QPainter::SmoothPixmapTransform);
    const QTransform transform = toPixels();
    for (const Point& point : points_) {
        painter.setOpacity(chosen_.empty() || std::ranges::binary_search(chosen_, point.row) ? 0.75 : 0.15);
        paintMark(painter, transform.map(point.position), point.label, point.isStray);
    }
    painter.setOpacity(1);
    paintKey(painter);
    painter.setBrush(Qt::NoBrush);
    painter.setPen(theme::colours().accent);
    if (dragged_) painter.drawRect(dragged_->normalized());
    if (hovered_ < 0 || dragged_) return;
    const QImage picture = tileOf_(hovered_).picture;
    const QPointF at = pixelOf(hovered_);
    QRectF area(at + QPointF(10, 10), picture.size().scaled(112, 112, Qt::KeepAspectRatio));
    if (area.bottom() > height()) area.moveBottom(at.y() - 10);
    painter.drawImage(area, picture);
    painter.drawRect(area);
}

void PictureMap::mousePressEvent(QMouseEvent* event) { dragged_ = QRectF(event->position(), QSizeF(0, 0)); }

void PictureMap::mouseMoveEvent(QMouseEvent* event) {
    if (dragged_) dragged_->setBottomRight(event->position());
    const Point* point = pointAt(event->position());
    const int32_t row = point != nullptr ? point->row : -1;
    if (std::exchange(hovered_, row) != row || dragged_) update();
}

void PictureMap::mouseReleaseEvent(QMouseEvent* event) {
    const QRectF area = std::exchange(dragged_, {}).value_or(QRectF()).normalized();
    const QTransform transform = toPixels();
    chosen_.clear();
    for (const Point& point : points_) {
        if (area.contains(transform.map(point.position))) chosen_.push_back(point.row);
    }
    update();
    emit choiceChanged();
    if (const Point* point = pointAt(event->position()); point != nullptr && area.width() + area.height() < 6)
        emit activated(point->row);
}

void PictureMap::leaveEvent(QEvent* /*event*/) {
    hovered_ = -1;
    update();
}

}  // namespace espalier::ui
