#include "ui/annotation/strokes.h"

#include <QRect>
#include <algorithm>

namespace espalier::ui {
namespace {

QRect boundsOf(const ClassMask& mask) {
    return {0, 0, static_cast<int>(mask.size[1]), static_cast<int>(mask.size[0])};
}

}  // namespace

void paintStroke(ClassMask& mask, QPointF from, QPointF to, double radius, uint8_t label) {
    radius = std::max(radius, 0.71);
    const QRect area =
        QRectF(from, to).normalized().adjusted(-radius, -radius, radius, radius).toAlignedRect() &
        boundsOf(mask);
    const QPointF along = to - from;
    const double square = std::max(1e-9, QPointF::dotProduct(along, along));
    for (int row = area.top(); row <= area.bottom(); ++row) {
        for (int column = area.left(); column <= area.right(); ++column) {
            const QPointF offset = QPointF(column + 0.5, row + 0.5) - from;
            const QPointF aside =
                offset - along * std::clamp(QPointF::dotProduct(offset, along) / square, 0.0, 1.0);
            if (QPointF::dotProduct(aside, aside) <= radius * radius)
                mask.classes[row * mask.size[1] + column] = label;
        }
    }
}

void fillFrom(ClassMask& mask, QPoint start, uint8_t label) {
    if (!boundsOf(mask).contains(start)) return;
    const auto lineAt = [&](int row) { return &mask.classes[row * mask.size[1]]; };
    const uint8_t old = lineAt(start.y())[start.x()];
    for (QList<QPoint> seeds{start}; old != label && !seeds.empty();) {
        const QPoint seed = seeds.takeLast();
        uint8_t* line = lineAt(seed.y());
        if (line[seed.x()] != old) continue;
        int first = seed.x(), end = first;
        while (first > 0 && line[first - 1] == old) --first;
        while (end < mask.size[1] && line[end] == old) ++end;
        std::fill(line + first, line + end, label);
        for (const int row : {seed.y() - 1, seed.y() + 1}) {
            for (int column = first; row >= 0 && row < mask.size[0] && column < end; ++column) {
                if (lineAt(row)[column] == old && (column == first || lineAt(row)[column - 1] != old))
                    seeds << QPoint(column, row);
            }
        }
    }
}

}  // namespace espalier::ui
