#include "ui/canvas/routes.h"

#include <QLineF>
#include <algorithm>
#include <numeric>
#include <span>

namespace espalier::ui {
namespace {

constexpr double kStub = 10;
constexpr double kBendRadius = 8;
constexpr double kPortPitch = 28;

class Obstacles {
public:
    explicit Obstacles(std::vector<QRectF> boxes) : boxes_(std::move(boxes)) {
        std::ranges::sort(boxes_, {}, &QRectF::top);
    }

    bool isClear(double x, double top, double bottom) const {
        for (auto box = std::ranges::upper_bound(boxes_, top, {}, &QRectF::bottom);
             box != boxes_.end() && box->top() < bottom; ++box) {
            if (x > box->left() - kStub && x < box->right() + kStub) return false;
        }
        return true;
    }

private:
    std::vector<QRectF> boxes_;
};

/// Skips run down the left of their column, the shorter ones nearer to it.
void shareLanes(std::vector<Route*> skips) {
    constexpr size_t kLanes = 6;
    constexpr double kLanePitch = 9;
    std::ranges::stable_sort(skips, {},
                             [](const Route* route) { return std::abs(route->end.y() - route->start.y()); });
    std::map<double, std::array<std::map<double, double>, kLanes>> taken;  // Tops by bottoms.
    for (Route* route : skips) {
        const double top = std::min(route->start.y(), route->end.y()),
                     bottom = std::max(route->start.y(), route->end.y());
        for (std::map<double, double>& stretches : taken[route->lane]) {
            const auto below = stretches.lower_bound(top);
            if (below == stretches.end() || below->second > bottom) {
                stretches[bottom] = top;
                break;
            }
            route->lane -= kLanePitch;
        }
    }
}

/// Several wires into one layer end side by side, in the order in which they arrive.
void spreadEnds(std::span<Route> routes, const QRectF& box) {
    std::vector<Route*> arrivals;
    for (Route& route : routes) arrivals.push_back(&route);
    std::ranges::stable_sort(arrivals, {}, &Route::lane);
    const auto offCentre = [&](const Route* route) { return std::abs(route->lane - box.center().x()); };
    const auto middle = std::ranges::min_element(arrivals, {}, offCentre);
    const double pitch = std::min(kPortPitch, (box.width() / 2 - kStub) / static_cast<double>(routes.size()));
    for (auto route = arrivals.begin(); route != arrivals.end(); ++route)
        (*route)->end.rx() += pitch * static_cast<double>(route - middle);
}

}  // namespace

QPolygonF Route::corners() const {
    const double gap = end.y() - start.y();
    const double stub = gap > 0 ? std::min(kStub, gap / 2) : kStub;
    QPolygonF points{start};
    if (lane != start.x()) points << QPointF(start.x(), start.y() + stub) << QPointF(lane, start.y() + stub);
    if (lane != end.x()) points << QPointF(lane, end.y() - stub) << QPointF(end.x(), end.y() - stub);
    return points << end;
}

QPainterPath Route::path() const {
    const QPolygonF points = corners();
    QPainterPath way(start);
    for (int corner = 1; corner + 1 < points.size(); ++corner) {
        const auto towards = [&](QPointF other) {
            const QLineF leg(points[corner], other);
            return leg.isNull() ? other : leg.pointAt(std::min(0.5, kBendRadius / leg.length()));
        };
        way.lineTo(towards(points[corner - 1]));
        way.quadTo(points[corner], towards(points[corner + 1]));
    }
    way.lineTo(end);
    return way;
}

QRectF Route::bounds() const {
    const auto [left, right] = std::minmax({start.x(), end.x(), lane});
    const auto [top, bottom] = std::minmax({start.y(), end.y()});
    return QRectF(QPointF(left, top), QPointF(right, bottom)).adjusted(-kStub, -kStub, kStub, kStub);
}

double Route::distanceTo(QPointF point) const {
    const QPolygonF points = corners();
    double least = HUGE_VAL;
    for (int leg = 1; leg < points.size(); ++leg) {
        const QRectF span = QRectF(points[leg - 1], points[leg]).normalized();
        const QPointF nearest(std::clamp(point.x(), span.left(), span.right()),
                              std::clamp(point.y(), span.top(), span.bottom()));
        least = std::min(least, QLineF(nearest, point).length());
    }
    return least;
}

std::vector<Route> routesBetween(const std::vector<QRectF>& boxes, const Wiring& wiring) {
    std::vector<Route> routes;
    for (int reader = 0; reader < std::ssize(boxes); ++reader) {
        for (const int source : wiring.sources[reader])
            routes.push_back({source, reader, outputPort(boxes[source]), inputPort(boxes[reader])});
    }
    const Obstacles obstacles(boxes);
    std::vector<Route*> skips;
    for (Route& route : routes) {
        const auto isClear = [&](double x) {
            return route.end.y() > route.start.y() && obstacles.isClear(x, route.start.y(), route.end.y());
        };
        const QRectF &from = boxes[route.source], &to = boxes[route.reader];
        if (isClear(route.start.x())) {
            route.lane = route.start.x();
        } else if (isClear(route.end.x())) {
            route.lane = route.end.x();
        } else {
            const bool apart = std::abs(from.left() - to.left()) > from.width() + 2 * kStub;
            route.lane = (apart ? std::max(from.left(), to.left()) : std::min(from.left(), to.left())) -
                         2 * kBendRadius;
            skips.push_back(&route);
        }
    }
    shareLanes(std::move(skips));
    for (size_t first = 0; first < routes.size();) {
        const int reader = routes[first].reader;
        const size_t count = wiring.sources[reader].size();
        if (count > 1) spreadEnds({&routes[first], count}, boxes[reader]);
        first += count;
    }
    return routes;
}

}  // namespace espalier::ui
