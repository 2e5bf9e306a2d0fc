// Curves over one axis, as a plain value.
#pragma once

#include <QPointF>
#include <QString>
#include <span>
#include <vector>

namespace espalier::ui {

struct Series {
    /// Faint is for a raw curve under its smoothed one. Marked has a dot on each point while there are few.
    enum class Style { Plain, Faint, Marked };

    QString name;
    /// Its index among the theme's colours for series.
    int colour = 0;
    Style style = Style::Plain;
    /// From left to right, and finite.
    std::vector<QPointF> points;
};

/// An upright line with a few words.
struct Mark {
    double x;
    QString words;
    bool isAccented = false;
};

struct Chart {
    QString figure, across;
    /// It is in per cent.
    bool isShare = false;
    bool isLogUp = false, isLogAcross = false;
    /// The axis goes at least this far, to leave room for what is to come.
    double reach = 0;
    std::vector<Series> series;
    std::vector<Mark> marks;
};

/// A running mean over about `span` points, which is not biased at the start.
std::vector<QPointF> smoothed(std::vector<QPointF> points, double span);

/// The points from `left` to `right` and one more on each side. Of those that share one of `columns`, only
/// the lowest and the highest are kept, so that no spike is lost.
std::vector<QPointF> thinned(std::span<const QPointF> points, double left, double right, int columns);

/// A row for each position on the axis, and a column for each series.
std::string csvOf(const Chart& chart);

}  // namespace espalier::ui
