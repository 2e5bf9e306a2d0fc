#include "ui/canvas/diagram_painter.h"

#include <QApplication>

#include "ui/common/widgets.h"

namespace espalier::ui {
namespace {

constexpr double kCorner = 7;
constexpr double kPortRadius = 3.6;
constexpr double kTextInset = 16;
constexpr double kPillPadding = 6;

QFont fontOf(int pixels, QFont::Weight weight = QFont::Normal) {
    QFont font = QApplication::font();
    font.setPixelSize(pixels);
    font.setWeight(weight);
    font.setHintingPreference(QFont::PreferNoHinting);  // So that text scales with the zoom.
    return font;
}

QString tagOf(const DrawnLayer& node) {
    QStringList tags;
    if (node.layer->isBlock()) {
        const auto link = node.layer->links.find("repeat");
        const int64_t repeats = Settings(node.definition->settings, node.layer->settings).integer("repeat");
        if (link != node.layer->links.end()) tags << "×$" + text(link->second);
        if (repeats > 1) tags << QString("×%1").arg(repeats);
    }
    if (node.isFrozen) tags << QObject::tr("frozen");
    if (node.setsPeak) tags << QObject::tr("peak RAM");
    if (node.isOutput) tags << QObject::tr("output");
    return tags.join(' ');
}

}  // namespace

DiagramPainter::DiagramPainter(QPainter& painter, const theme::Colours& colours, bool forPrint)
    : painter_(painter),
      colours_(colours),
      forPrint_(forPrint),
      isTiny_(!forPrint && painter.transform().m11() < 0.3),
      small_(fontOf(11)),
      bold_(fontOf(13, QFont::DemiBold)) {}

void DiagramPainter::paint(const Drawing& drawing, const QRectF& area, const Emphasis& emphasis) {
    painter_.setRenderHint(QPainter::Antialiasing, !isTiny_);
    int number = 0, lastReader = kNoLayer;
    for (const Route& route : drawing.routes) {
        number = std::exchange(lastReader, route.reader) == route.reader ? number + 1 : 1;
        if (!route.bounds().intersects(area)) continue;
        const bool isNumbered = !forPrint_ && drawing.wiring.sources[route.reader].size() > 1;
        paintRoute(route, drawing.flow, emphasis.wire && drawing.wireOf(route) == *emphasis.wire,
                   isNumbered ? number : 0);
    }
    const QRectF near = area.adjusted(-60, -16, 16, 16);
    for (const DrawnLayer& node : drawing.nodes) {
        if (node.owner != kNoLayer && (node.box | drawing.nodes[node.owner].box).intersects(near))
            paintSharing(node.box, drawing.nodes[node.owner].box);
    }
    for (const DrawnLayer& node : drawing.nodes) {
        if (node.box.intersects(near)) paintNode(node, emphasis.layers.contains(node.layer->name));
    }
    if (isTiny_) return;
    for (const Route& route : drawing.routes) {
        if (!near.contains(route.end())) continue;
        const QPointF back = route.end() - 6.5 * downstream(drawing.flow),
                      aside = 3.6 * downstream(drawing.flow).transposed();
        const QPolygonF arrow{route.end(), back - aside, back + aside};
        painter_.setPen(forPrint_ ? QPen(Qt::NoPen) : QPen(colours_.muted, 1.2));
        painter_.setBrush(forPrint_ ? colours_.muted : colours_.surface);
        forPrint_ ? painter_.drawPolygon(arrow) : painter_.drawEllipse(route.end(), kPortRadius, kPortRadius);
    }
}

void DiagramPainter::paintRoute(const Route& route, Flow flow, bool emphasised, int number) {
    const QColor colour = emphasised ? colours_.accent : forPrint_ ? colours_.muted : colours_.faint;
    if (isTiny_) {
        painter_.setPen(QPen(colour, 0));
        painter_.drawPolyline(route.corners);
        return;
    }
    painter_.strokePath(route.path(), QPen(colour, emphasised ? 3 : 1.5, Qt::SolidLine, Qt::FlatCap));
    if (number == 0) return;
    painter_.setFont(fontOf(9));
    painter_.setPen(colours_.muted);
    painter_.drawText(
        route.end() + (flow == Flow::Across
                           ? QPointF(-11, -4)
                           : QPointF(route.corners[std::max<qsizetype>(0, route.corners.size() - 3)].x() >
                                             route.end().x()
                                         ? -11
                                         : 6,
                                     -2)),
        QString::number(number));
}

void DiagramPainter::paintSharing(const QRectF& user, const QRectF& owner) {
    const bool isRight = user.left() > owner.right(), isLeft = owner.left() > user.right();
    const QPointF start(isRight ? user.left() : user.right(), user.center().y());
    const QPointF end(isLeft ? owner.left() : owner.right(), owner.center().y());
    QPainterPath link(start);
    link.cubicTo(start + QPointF(isRight ? -36 : 36, 0), end + QPointF(isLeft ? -36 : 36, 0), end);
    painter_.strokePath(link, QPen(colours_.of(Family::Learned), 1.6, Qt::DashLine));
}

void DiagramPainter::paintNode(const DrawnLayer& node, bool selected) {
    const QRectF& box = node.box;
    const bool isFaulty = node.isFaulty() && !forPrint_;
    const QColor family = node.isFrozen ? colours_.strongBorder : colours_.of(node.definition->family);
    if (isTiny_) {
        painter_.fillRect(box, selected ? colours_.accent : isFaulty ? colours_.error : family);
        return;
    }
    painter_.setBrush(colours_.surface);
    painter_.setPen(QPen(colours_.strongBorder, 1));
    if (node.layer->isBlock()) painter_.drawRoundedRect(box.translated(4, 4), kCorner, kCorner);
    painter_.setPen(QPen(selected   ? colours_.accent
                         : isFaulty ? colours_.error
                                    : colours_.strongBorder,
                         selected ? 2.2 : 1, node.layer->bypass ? Qt::DashLine : Qt::SolidLine));
    painter_.setBrush(isFaulty ? colours_.errorTint
                               : theme::mixed(colours_.surface, colours_.validation, 0.38 * node.heat));
    painter_.drawRoundedRect(box, kCorner, kCorner);

    if (node.isFrozen) {
        painter_.setBrush(QBrush(colours_.border, Qt::BDiagPattern));
        painter_.drawRoundedRect(box, kCorner, kCorner);
    }
    const double opacity = painter_.opacity();
    if (node.layer->bypass || (node.isGreyed() && !forPrint_)) painter_.setOpacity(opacity * 0.5);
    painter_.setPen(Qt::NoPen);
    painter_.setBrush(family);
    painter_.drawRoundedRect(QRectF(box.left() + 6, box.top() + 7, 4, box.height() - 14), 2, 2);
    paintWords(node);
    painter_.setOpacity(opacity);
    if (!forPrint_) paintMarks(node);
}

void DiagramPainter::paintWords(const DrawnLayer& node) {
    const QRectF& box = node.box;
    // A node in a row is narrow, so its pills have a line of their own.
    const bool isInARow = node.flow == Flow::Across;
    const double top = isInARow ? box.bottom() - 20 : box.top() + 5;
    double right = paintPill(box.right() - 3, top, node.reading.isEmpty() ? node.shape() : node.reading,
                             colours_.window);
    right = paintPill(right, top, tagOf(node), colours_.accentTint);
    const double left = box.left() + kTextInset;
    write({left, box.top() + 4, (isInARow ? box.right() : right) - left - 4, 18}, text(node.layer->name),
          bold_, colours_.text);
    write({left, box.top() + 22, box.right() - left - 6, 15}, node.summary(), small_, colours_.muted);
}

double DiagramPainter::paintPill(double right, double top, const QString& words, const QColor& ground) {
    if (words.isEmpty()) return right;
    const double width =
        std::min(QFontMetricsF(small_).horizontalAdvance(words) + 2 * kPillPadding, kNodeWidth / 2);
    const QRectF pill(right - width - 4, top, width, 16);
    painter_.setPen(Qt::NoPen);
    painter_.setBrush(ground);
    painter_.drawRoundedRect(pill, 5, 5);
    write(pill.adjusted(kPillPadding, 0, 0, 0), words, small_, colours_.text);
    return pill.left();
}

void DiagramPainter::paintMarks(const DrawnLayer& node) {
    painter_.setPen(QPen(colours_.muted, 1.2));
    painter_.setBrush(colours_.surface);
    if (node.hasInput() && node.layer->from.empty())
        painter_.drawEllipse(node.inputPort(), kPortRadius, kPortRadius);
    painter_.setBrush(colours_.muted);
    if (node.hasOutput()) painter_.drawEllipse(node.outputPort(), kPortRadius, kPortRadius);
    if (node.problem == nullptr) return;
    const QRectF badge(node.box.topRight() - QPointF(8, 7), QSizeF(15, 15));
    painter_.setPen(Qt::NoPen);
    painter_.setBrush(node.isFaulty() ? colours_.error : colours_.warning);
    painter_.drawEllipse(badge);
    painter_.setPen(colours_.surface);
    painter_.setFont(fontOf(11, QFont::Bold));
    painter_.drawText(badge, Qt::AlignCenter, "!");
}

void DiagramPainter::paintCallout(QPointF anchor, double width, const QString& words, const QColor& colour) {
    constexpr int kFlags = Qt::AlignLeft | Qt::TextWordWrap;
    const QFont font = fontOf(12);
    QRectF lines = QFontMetricsF(font).boundingRect(QRectF(0, 0, width - 16, 400), kFlags, words);
    lines.moveTopLeft(anchor + QPointF(8, -lines.height() / 2));
    painter_.setRenderHint(QPainter::Antialiasing);
    painter_.setPen(QPen(colour, 1));
    painter_.setBrush(colours_.surface);
    painter_.drawRoundedRect(lines.adjusted(-8, -5, 8, 5), kCorner, kCorner);
    painter_.setFont(font);
    painter_.drawText(lines.adjusted(0, 0, 1, 1), kFlags, words);
}

void DiagramPainter::paintHeading(const QRectF& box, const QString& words) {
    write(box, words, bold_, colours_.muted);
}

void DiagramPainter::write(const QRectF& box, const QString& words, const QFont& font, const QColor& colour) {
    painter_.setFont(font);
    painter_.setPen(colour);
    const QFontMetricsF metrics(font);
    painter_.drawText(QPointF(box.left(), box.center().y() + (metrics.ascent() - metrics.descent()) / 2),
                      metrics.elidedText(words, Qt::ElideRight, box.width()));
}

double DiagramPainter::widthFor(const DrawnLayer& node) const {
    const QFontMetricsF small(small_);
    const double pills = small.horizontalAdvance(node.shape() + tagOf(node)) + 4 * kPillPadding + 8;
    const double name = QFontMetricsF(bold_).horizontalAdvance(text(node.layer->name));
    return kTextInset + 12 +
           std::max(node.flow == Flow::Across ? std::max(name, pills - kTextInset) : name + pills,
                    small.horizontalAdvance(node.summary()));
}

}  // namespace espalier::ui
