// Paints a drawing, on the canvas or into a file.
#pragma once

#include <QPainter>

#include "ui/canvas/drawing.h"
#include "ui/common/theme.h"

namespace espalier::ui {

struct Emphasis {
    NameSet layers;
    std::optional<Wire> wire;
};

class DiagramPainter {
public:
    /// For print, there are no ports, shadows or problems.
    DiagramPainter(QPainter& painter, const theme::Colours& colours, bool forPrint = false);

    /// Only what touches `area` is painted.
    void paint(const Drawing& drawing, const QRectF& area, const Emphasis& emphasis = {});
    void paintNode(const DrawnLayer& node, bool selected);
    /// A few lines in a bubble, whose left edge has its middle at `anchor`.
    void paintCallout(QPointF anchor, double width, const QString& words, const QColor& colour);
    void paintHeading(const QRectF& box, const QString& words);

    /// The least that shows all of a node's text.
    double widthFor(const DrawnLayer& node) const;
    double widthOfHeading(const QString& words) const {
        return QFontMetricsF(bold_).horizontalAdvance(words) + 2;
    }

private:
    void paintRoute(const Route& route, Flow flow, bool emphasised, int number);
    void paintSharing(const QRectF& user, const QRectF& owner);
    void paintWords(const DrawnLayer& node);
    void paintMarks(const DrawnLayer& node);
    /// Returns its left edge.
    double paintPill(double right, double top, const QString& words, const QColor& ground);
    void write(const QRectF& box, const QString& words, const QFont& font, const QColor& colour);

    QPainter& painter_;
    const theme::Colours& colours_;
    bool forPrint_;
    /// Too far out for text to be read.
    bool isTiny_;
    QFont small_, bold_;
};

}  // namespace espalier::ui
