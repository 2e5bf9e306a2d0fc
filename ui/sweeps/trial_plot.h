// A sweep's trials as lines across their settings, or as points of score against size.
#pragma once

#include <QWidget>

#include "core/sweep/results.h"

namespace espalier::ui {

class TrialPlot : public QWidget {
    Q_OBJECT
public:
    enum class Kind { ParallelCoordinates, ScoreAgainstSize };

    struct Point {
        int64_t number, parameters;
        double score;
    };

    explicit TrialPlot(Kind kind);

    /// `chosen` is a trial's number, or 0.
    void display(const SweepResults& results, int64_t chosen);
    /// Only for the score against the size.
    void display(const std::vector<Point>& points, const Metric& metric, int64_t chosen);
    /// Where a trial's score is drawn; none if it has none.
    std::optional<QPointF> positionOf(int64_t number) const;

signals:
    void picked(qint64 number);

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    /// Places are from 0 to 1.
    struct Axis {
        QString title;
        std::vector<std::pair<double, QString>> ticks;
        /// By line.
        std::vector<double> indices;
    };
    struct Line {
        int64_t number;
        bool isFinished;
    };

    static Axis axisOfNumbers(const QString& title, const Numbers& values, double factor = 1,
                              const QString& unit = {});
    static Axis axisOf(const QString& title, const std::vector<Value>& values);
    static Axis axisOfScores(const Metric* metric, const Numbers& scores);
    QRectF area() const;
    double across(size_t axis) const;
    QPolygonF pointsOf(size_t line) const;
    void paintParallelAxes(QPainter& painter) const;
    void paintCrossedAxes(QPainter& painter) const;

    Kind kind_;
    /// The last is the score.
    std::vector<Axis> axes_;
    /// From the worst, so that the best are drawn on top.
    std::vector<Line> lines_;
    int64_t chosen_ = 0;
};

}  // namespace espalier::ui
