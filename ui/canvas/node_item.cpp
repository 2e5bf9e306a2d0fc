#include "ui/canvas/node_item.h"

#include <QApplication>
#include <QPainter>

#include "core/layers/catalogue.h"
#include "ui/canvas/arrangement.h"
#include "ui/common/theme.h"
#include "ui/common/widgets.h"

namespace espalier::ui {
namespace {

constexpr QRectF kBody(0, 0, kNodeWidth, kNodeHeight);
constexpr QRectF kFault(kNodeWidth + 14, -10, 300, kNodeHeight + 20);
constexpr double kCorner = 8;
constexpr double kPortRadius = 4;

QString summaryOf(const Layer& layer, const LayerDefinition& definition) {
    QStringList parts{text(layer.type)};
    if (!layer.share.empty()) return parts.front() + " · shares " + text(layer.share);
    const Settings settings(definition.settings, layer.settings);
    for (const Setting& setting : definition.settings) {
        // The first setting is the main one; others are worth showing once they are changed.
        const bool main = &setting == definition.settings.data() && setting.kind != Setting::Kind::Flag &&
                          settings.word(setting.name) != "none";
        if (!main && settings[setting.name] == setting.fallback) continue;
        parts << text(setting.name + " " + toText(settings[setting.name]));
    }
    return parts.join(" · ");
}

QFont fontOf(int pixels, QFont::Weight weight = QFont::Normal) {
    QFont font = QApplication::font();
    font.setPixelSize(pixels);
    font.setWeight(weight);
    font.setHintingPreference(QFont::PreferNoHinting);  // So that text scales with the zoom.
    return font;
}

void drawLine(QPainter& painter, const QRectF& box, const QString& words, const QFont& font,
              const QColor& colour) {
    painter.setFont(font);
    painter.setPen(colour);
    painter.drawText(box, Qt::AlignVCenter,
                     QFontMetricsF(font).elidedText(words, Qt::ElideRight, box.width()));
}

}  // namespace

QString shapeText(const Shape& shape) {
    QStringList lengths;
    for (const int64_t length : withoutBatch(shape)) lengths << QString::number(length);
    return lengths.join(" × ");
}

NodeItem::NodeItem(std::string name) : name_(std::move(name)) { setFlags(ItemIsMovable | ItemIsSelectable); }

void NodeItem::display(const Layer& layer, const LoweredLayer* lowered, const QString& fault) {
    const LayerDefinition& definition = layerDefinition(layer.type);
    prepareGeometryChange();
    summary_ = summaryOf(layer, definition);
    const bool built = lowered != nullptr && lowered->output;
    shape_ = built ? ui::shapeText(lowered->output.shape()) : QString();
    fault_ = fault;
    greyed_ = lowered != nullptr && !built && fault.isEmpty();
    colour_ = theme::colourOf(definition.family);
    hasInput_ = definition.mostInputs > 0;
    hasOutput_ = definition.family != Family::Loss;
    setToolTip(ui::toolTip(fault.isEmpty() ? text(definition.help) : fault));
    update();
}

QPointF NodeItem::inputPort() const { return mapToScene(kNodeWidth / 2, 0); }

QPointF NodeItem::outputPort() const { return mapToScene(kNodeWidth / 2, kNodeHeight); }

QRectF NodeItem::boundingRect() const {
    return (fault_.isEmpty() ? kBody : kBody | kFault).adjusted(-6, -6, 6, 6);
}

QPainterPath NodeItem::shape() const {
    QPainterPath outline;
    outline.addRoundedRect(kBody, kCorner, kCorner);
    return outline;
}

void NodeItem::paint(QPainter* painter, const QStyleOptionGraphicsItem* /*option*/, QWidget* /*widget*/) {
    const QPainterPath outline = shape();
    painter->fillPath(outline.translated(0, 1.5), QColor(0, 0, 0, 16));
    painter->fillPath(outline, fault_.isEmpty() ? theme::kSurface : theme::kErrorTint);
    painter->setOpacity(greyed_ ? 0.45 : 1);
    QPainterPath stripe;
    stripe.addRect(0, 0, 7, kNodeHeight);
    painter->fillPath(outline.intersected(stripe), colour_);
    const QColor edge = isSelected()       ? theme::kAccent
                        : fault_.isEmpty() ? theme::kStrongBorder
                                           : theme::kError;
    painter->strokePath(outline, QPen(edge, isSelected() ? 2.2 : 1));

    const QFont small = fontOf(11);
    const double shapeWidth = std::min(QFontMetricsF(small).horizontalAdvance(shape_) + 14, kNodeWidth / 2);
    const QRectF pill(kNodeWidth - shapeWidth - 8, 5, shapeWidth, 17);
    if (!shape_.isEmpty()) {
        painter->setPen(Qt::NoPen);
        painter->setBrush(theme::kWindow);
        painter->drawRoundedRect(pill, 6, 6);
        drawLine(*painter, pill.adjusted(7, 0, 0, 0), shape_, small, theme::kText);
    }
    drawLine(*painter, {17, 4, pill.left() - 21, 18}, text(name_), fontOf(13, QFont::DemiBold), theme::kText);
    drawLine(*painter, {17, 22, kNodeWidth - 25, 15}, summary_, small, theme::kMuted);

    painter->setOpacity(1);
    painter->setPen(QPen(theme::kMuted, 1.2));
    painter->setBrush(theme::kSurface);
    if (hasInput_) painter->drawEllipse(QPointF(kNodeWidth / 2, 0), kPortRadius, kPortRadius);
    painter->setBrush(theme::kMuted);
    if (hasOutput_) painter->drawEllipse(QPointF(kNodeWidth / 2, kNodeHeight), kPortRadius, kPortRadius);

    painter->setPen(theme::kError);
    painter->setFont(small);
    painter->drawText(kFault, Qt::AlignVCenter | Qt::TextWordWrap, fault_);
}

}  // namespace espalier::ui
