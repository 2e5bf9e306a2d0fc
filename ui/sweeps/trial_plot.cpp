#include "ui/sweeps/trial_plot.h"

#include <QMouseEvent>
#include <QPainter>
#include <ranges>
#include <set>

#include "ui/common/theme.h"
#include "ui/common/widgets.h"
#include "ui/sweeps/sweep_panel.h"

namespace espalier::ui {
namespace {

constexpr double kLabelWidth = 60, kLineHeight = 18;
constexpr size_t kMostOwnTicks = 6;

std::optional<double> numberIn(const Value& value) {
    if (const auto* whole = std::get_if<int64_t>(&value)) return static_cast<double>(*whole);
    if (const auto* number = std::get_if<double>(&value)) return *number;
    return {};
}

std::set<double> roundValuesIn(double least, double most, bool isLog) {
    std::set<double> values;
    if (isLog) {
        for (int exponent = static_cast<int>(std::floor(std::log10(least))); std::pow(10, exponent) <= most;
             ++exponent)
            values.insert({std::pow(10, exponent), 3 * std::pow(10, exponent)});
    } else {
        const double rough = (most - least) / 5, power = std::pow(10, std::floor(std::log10(rough)));
        const double step = power * (rough > 5 * power ? 10 : rough > 2 * power ? 5 : 2);
        for (int index = 0; index < 6; ++index) values.insert((std::ceil(least / step) + index) * step);
    }
    std::erase_if(values, [&](double value) { return value < least || value > most; });
    return values;
}

void drawElided(QPainter& painter, const QRectF& box, Qt::Alignment alignment, const QString& words) {
    painter.drawText(box, static_cast<int>(alignment | Qt::AlignVCenter),
                     painter.fontMetrics().elidedText(words, Qt::ElideMiddle, static_cast<int>(box.width())));
}

}  // namespace

TrialPlot::TrialPlot(Kind kind) : kind_(kind) {
    setAccessibleName(kind == Kind::ParallelCoordinates ? tr("Settings and scores")
                                                        : tr("Score against size"));
    setMinimumSize(200, 150);
    setFocusPolicy(Qt::StrongFocus);
}

TrialPlot::Axis TrialPlot::axisOfNumbers(const QString& title, const Numbers& values, double factor,
                                         const QString& unit) {
    const double least = std::ranges::min(values);
    const double most = std::ranges::max(values);
    const bool isLog = least > 0 && most >= 8 * least && unit.isEmpty();
    const auto positionOf = [&](double value) {
        if (most == least) return 0.5;
        return isLog ? std::log(value / least) / std::log(most / least) : (value - least) / (most - least);
    };
    Axis axis{title, {}, Numbers(values.size())};
    std::ranges::transform(values, axis.indices.begin(), positionOf);
    std::set<double> marked(values.begin(), values.end());
    if (marked.size() > kMostOwnTicks) marked = roundValuesIn(least, most, isLog);
    const int digits = most - least < 0.1 * std::abs(most) ? 4 : 3;
    for (const double value : marked) {
        if (axis.ticks.empty() || positionOf(value) - axis.ticks.back().first > 0.15)
            axis.ticks.emplace_back(positionOf(value), numberText(value * factor, digits) + unit);
    }
    return axis;
}

TrialPlot::Axis TrialPlot::axisOf(const QString& title, const std::vector<Value>& values) {
    if (std::ranges::all_of(values, [](const Value& value) { return numberIn(value).has_value(); })) {
        Numbers numbers(values.size());
        std::ranges::transform(values, numbers.begin(), [](const Value& value) { return *numberIn(value); });
        return axisOfNumbers(title, numbers);
    }
    const std::set<Value> kinds(values.begin(), values.end());
    const auto positionOf = [&](const Value& value) {
        return (static_cast<double>(std::distance(kinds.begin(), kinds.find(value))) + 0.5) /
               static_cast<double>(kinds.size());
    };
    Axis axis{title, {}, Numbers(values.size())};
    std::ranges::transform(values, axis.indices.begin(), positionOf);
    for (const Value& kind : kinds) axis.ticks.emplace_back(positionOf(kind), text(toText(kind)));
    return axis;
}

void TrialPlot::display(const SweepResults& results, int64_t chosen) {
    chosen_ = chosen;
    axes_.clear();
    lines_.clear();
    std::vector<std::vector<Value>> settings(results.keys.size());
    Numbers sizes;
    Numbers scores;
    std::vector<const Trial*> trials = results.ranked();
    std::ranges::reverse(trials);
    for (const Trial* trial : trials) {
        if (!std::isfinite(results.scoreOf(*trial).mean)) continue;
        lines_.push_back({trial->number, trial->state == Trial::State::Finished});
        for (size_t key = 0; key < settings.size(); ++key) settings[key].push_back(trial->values[key]);
        sizes.push_back(static_cast<double>(trial->parameters));
        scores.push_back(results.scoreOf(*trial).mean);
    }
    update();
    if (lines_.empty()) return;
    if (kind_ == Kind::ScoreAgainstSize) axes_.push_back(axisOfNumbers(tr("Parameters"), sizes));
    for (size_t key = 0; kind_ == Kind::ParallelCoordinates && key < settings.size(); ++key)
        axes_.push_back(axisOf(keyCaption(results.keys[key]), settings[key]));
    axes_.push_back(axisOfScores(results.metric, scores));
}

void TrialPlot::display(const std::vector<Point>& points, const Metric& metric, int64_t chosen) {
    chosen_ = chosen;
    lines_.clear();
    Numbers sizes, scores;
    for (const Point& point : points) {
        lines_.push_back({point.number, true});
        sizes.push_back(static_cast<double>(point.parameters));
        scores.push_back(point.score);
    }
    if (!points.empty()) axes_ = {axisOfNumbers(tr("Parameters"), sizes), axisOfScores(&metric, scores)};
    update();
}

TrialPlot::Axis TrialPlot::axisOfScores(const Metric* metric, const Numbers& scores) {
    const QString title = metric != nullptr ? text(capitalised(metric->title)) : tr("Loss");
    return metric != nullptr && metric->isShare ? axisOfNumbers(title, scores, 100, "%")
                                                : axisOfNumbers(title, scores);
}

QRectF TrialPlot::area() const {
    const bool isParallel = kind_ == Kind::ParallelCoordinates;
    return QRectF(rect()).adjusted(kLabelWidth + 8, 2 * kLineHeight, isParallel ? -40 : -28,
                                   isParallel ? -kLineHeight : -2.5 * kLineHeight);
}

double TrialPlot::across(size_t axis) const {
    if (axes_.size() == 1) return area().center().x();
    return area().left() + area().width() * static_cast<double>(axis) / static_cast<double>(axes_.size() - 1);
}

QPolygonF TrialPlot::pointsOf(size_t line) const {
    const auto height = [&](const Axis& axis) {
        return area().bottom() - area().height() * axis.indices[line];
    };
    if (kind_ == Kind::ScoreAgainstSize)
        return {{QPointF(area().left() + area().width() * axes_[0].indices[line], height(axes_[1]))}};
    QPolygonF points;
    for (size_t axis = 0; axis < axes_.size(); ++axis) points << QPointF(across(axis), height(axes_[axis]));
    return points;
}

std::optional<QPointF> TrialPlot::positionOf(int64_t number) const {
    const auto line = std::ranges::find(lines_, number, &Line::number);
    return line == lines_.end() ? std::nullopt : std::optional(pointsOf(line - lines_.begin()).back());
}

void TrialPlot::paintParallelAxes(QPainter& painter) const {
    const double room = axes_.size() > 1 ? across(1) - across(0) - 8 : area().width();
    for (size_t index = 0; index < axes_.size(); ++index) {
        const double x = across(index);
        painter.setPen(theme::colours().strongBorder);
        painter.drawLine(QPointF(x, area().top()), QPointF(x, area().bottom()));
        painter.setPen(theme::colours().text);
        const double half = std::min({room / 2, x, width() - x});
        drawElided(painter, {x - half, 4, 2 * half, kLineHeight}, Qt::AlignHCenter, axes_[index].title);
        for (const auto& [share, words] : axes_[index].ticks) {
            const double wide =
                std::min<double>(kLabelWidth, painter.fontMetrics().horizontalAdvance(words) + 2);
            const QRectF box(x - wide - 7, area().bottom() - area().height() * share - 7, wide, 14);
            painter.fillRect(box, theme::colours().surface);
            painter.setPen(theme::colours().muted);
            drawElided(painter, box, Qt::AlignRight, words);
        }
    }
}

void TrialPlot::paintCrossedAxes(QPainter& painter) const {
    const auto gridLine = [&](QPointF from, QPointF to) {
        painter.setPen(theme::colours().border);
        painter.drawLine(from, to);
        painter.setPen(theme::colours().muted);
    };
    for (const auto& [share, words] : axes_[0].ticks) {
        const double x = area().left() + area().width() * share;
        gridLine({x, area().top()}, {x, area().bottom()});
        drawElided(painter, {x - kLabelWidth / 2, area().bottom() + 5, kLabelWidth, kLineHeight},
                   Qt::AlignHCenter, words);
    }
    for (const auto& [share, words] : axes_[1].ticks) {
        const double y = area().bottom() - area().height() * share;
        gridLine({area().left(), y}, {area().right(), y});
        drawElided(painter, {0, y - kLineHeight / 2, kLabelWidth, kLineHeight}, Qt::AlignRight, words);
    }
    painter.setPen(theme::colours().text);
    drawElided(painter, {area().left(), height() - kLineHeight - 4, area().width(), kLineHeight},
               Qt::AlignHCenter, axes_[0].title);
    drawElided(painter, {8, 4, area().width(), kLineHeight}, Qt::AlignLeft, axes_[1].title);
}

void TrialPlot::paintEvent(QPaintEvent* /*event*/) {
    const theme::Colours& colours = theme::colours();
    QPainter painter(this);
    if (hasFocus()) {
        painter.setPen(colours.accent);
        painter.drawRect(rect().adjusted(0, 0, -1, -1));
    }
    if (lines_.empty()) {
        painter.setPen(colours.faint);
        return drawElided(painter, rect(), Qt::AlignHCenter, accessibleName());
    }
    QFont small = font();
    small.setPointSizeF(small.pointSizeF() * 0.9);
    painter.setFont(small);
    if (kind_ == Kind::ScoreAgainstSize) paintCrossedAxes(painter);
    painter.setRenderHint(QPainter::Antialiasing);
    for (const bool chosen : {false, true}) {
        for (size_t line = 0; line < lines_.size(); ++line) {
            if ((lines_[line].number == chosen_) != chosen) continue;
            const QColor colour = chosen                    ? colours.validation
                                  : lines_[line].isFinished ? colours.training
                                                            : colours.faint;
            const QPolygonF points = pointsOf(line);
            painter.setPen(QPen(colour, chosen ? 2.5 : lines_[line].isFinished ? 1.5 : 0.8));
            painter.setBrush(colour);
            painter.drawPolyline(points);
            painter.drawEllipse(points.back(), 3, 3);
        }
    }
    painter.setRenderHint(QPainter::Antialiasing, false);
    if (kind_ == Kind::ParallelCoordinates) paintParallelAxes(painter);
}

void TrialPlot::keyPressEvent(QKeyEvent* event) {
    if (lines_.empty() || (event->key() != Qt::Key_Left && event->key() != Qt::Key_Right))
        return event->ignore();
    const auto next = std::ranges::find(lines_, chosen_, &Line::number) - lines_.begin() +
                      (event->key() == Qt::Key_Left ? -1 : 1);
    emit picked(lines_[std::clamp<int64_t>(next, 0, std::ssize(lines_) - 1)].number);
}

void TrialPlot::mousePressEvent(QMouseEvent* event) {
    double nearest = 12;
    qint64 number = 0;
    for (size_t line = 0; line < lines_.size(); ++line) {
        for (const QPointF& point : pointsOf(line)) {
            const double distance = QLineF(point, event->position()).length();
            if (distance <= nearest) std::tie(nearest, number) = std::pair(distance, lines_[line].number);
        }
    }
    if (number != 0) emit picked(number);
}

}  // namespace espalier::ui
