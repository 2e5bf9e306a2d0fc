// Pictures as points, with alike ones together. A click opens one, and a drag chooses several.
#pragma once

#include <QWidget>

#include "ui/plots/picture_wall.h"

namespace espalier::ui {

class PictureMap : public QWidget {
    Q_OBJECT

public:
    struct Point {
        int32_t row;
        QPointF position;
        /// Among the classes; -1 for none.
        int label;
        bool isStray;
    };

    explicit PictureMap(std::function<Tile(int32_t row)> tileOf);

    void display(std::vector<Point> points, QStringList classes);
    const Rows& chosen() const { return chosen_; }
    void chooseNone();
    /// Where a picture is drawn.
    QPointF pixelOf(int32_t row) const;

signals:
    void choiceChanged();
    void activated(int32_t row);

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void leaveEvent(QEvent* event) override;

private:
    QTransform toPixels() const;
    /// Null if none is near.
    const Point* pointAt(QPointF pixel) const;
    void paintKey(QPainter& painter) const;

    std::function<Tile(int32_t)> tileOf_;
    /// In the order of their rows.
    std::vector<Point> points_;
    QStringList classes_;
    QRectF bounds_;
    Rows chosen_;
    int32_t hovered_ = -1;
    std::optional<QRectF> dragged_;
};

}  // namespace espalier::ui
