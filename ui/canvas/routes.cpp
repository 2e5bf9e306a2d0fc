// All is worked out for a diagram that runs down. One that runs across is transposed first, and back after.
#include "ui/canvas/routes.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <unordered_map>

namespace espalier::ui {
namespace {

constexpr double kStub = 10;
constexpr double kBendRadius = 8;
constexpr double kPortPitch = 28;
constexpr double kLanePitch = 9;
constexpr int kSideLanes = 12;
/// Wires that are nearer than this look like one.
constexpr double kLeastGap = 3.5;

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

/// The straight legs that have been laid, in a coarse grid so that those nearby are found at once.
class Tracks {
public:
    bool isFree(const QPolygonF& corners, int source) const {
        bool isFree = true;
        forEachLeg(corners, source, [&](int64_t cell, const Leg& leg) {
            const auto found = isFree ? cells_.find(cell) : cells_.end();
            isFree = isFree && (found == cells_.end() ||
                                std::ranges::none_of(found->second,
                                                     [&](const Leg& other) { return leg.meets(other); }));
        });
        return isFree;
    }

    void take(const QPolygonF& corners, int source) {
        forEachLeg(corners, source, [&](int64_t cell, const Leg& leg) { cells_[cell].push_back(leg); });
    }

private:
    struct Leg {
        double track, from, to;
        int source;

        bool meets(const Leg& other) const {
            return source != other.source && std::abs(track - other.track) < kLeastGap &&
                   from < other.to + kLeastGap && other.from < to + kLeastGap;
        }
    };

    template <class Visit>
    static void forEachLeg(const QPolygonF& corners, int source, const Visit& visit) {
        const auto cellOf = [](double position, double size) {
            return static_cast<int64_t>(std::floor(position / size));
        };
        for (int index = 1; index < corners.size(); ++index) {
            const bool isUpright = corners[index - 1].x() == corners[index].x();
            const QPointF a = isUpright ? corners[index - 1] : corners[index - 1].transposed(),
                          b = isUpright ? corners[index] : corners[index].transposed();
            const Leg leg{a.x(), std::min(a.y(), b.y()), std::max(a.y(), b.y()), source};
            // Cells grow with the distance, so that a layer that is dragged far away costs little.
            const auto along = [&](double position) {
                return cellOf(std::copysign(std::sqrt(std::abs(position)), position), 2);
            };
            for (int64_t across = cellOf(leg.track - kLeastGap, 32);
                 across <= cellOf(leg.track + kLeastGap, 32); ++across) {
                for (int64_t cell = along(leg.from - kLeastGap); cell <= along(leg.to + kLeastGap); ++cell)
                    visit((across * 1'000'003 + cell) * 2 + static_cast<int>(isUpright), leg);
            }
        }
    }

    std::unordered_map<int64_t, std::vector<Leg>> cells_;
};

/// A wire before it is laid.
struct Way {
    Route* route;
    QPointF start, end;
    /// The first of the lanes beside the layers, for when neither end has a clear run.
    double side;
    /// Where it is likely to run.
    double lane;

    double length() const { return std::abs(end.y() - start.y()) + std::abs(end.x() - start.x()); }
};

/// Several wires into one layer end side by side, in the order in which they arrive.
void spreadEnds(std::span<Way> ways, const QRectF& box) {
    std::vector<Way*> arrivals;
    for (Way& way : ways) arrivals.push_back(&way);
    std::ranges::stable_sort(arrivals, {}, &Way::lane);
    const auto offCentre = [&](const Way* way) { return std::abs(way->lane - box.center().x()); };
    const auto middle = std::ranges::min_element(arrivals, {}, offCentre);
    const auto widest = static_cast<double>(std::max(middle - arrivals.begin(), arrivals.end() - 1 - middle));
    const double pitch = std::min(kPortPitch, (box.width() / 2 - kStub) / widest);
    for (auto way = arrivals.begin(); way != arrivals.end(); ++way)
        (*way)->end.rx() += pitch * static_cast<double>(way - middle);
}

class Router {
public:
    /// Tracks between rows are `spread` times as far apart as in the narrowest gap.
    Router(const std::vector<QRectF>& boxes, double spread) : obstacles_(boxes), spread_(spread) {}

    bool hasClearRun(const Way& way, double x) const {
        return way.end.y() > way.start.y() && obstacles_.isClear(x, way.start.y(), way.end.y());
    }

    /// Takes the first free way, or the first of all if none is.
    void lay(const Way& way) {
        QPolygonF& corners = way.route->corners;
        const auto tryLane = [&](double lane, QPointF end) {
            for (const double leave : {7, 11, 15}) {
                for (const double arrive : {7, 11, 15}) {
                    const QPolygonF candidate = cornersOf(way.start, leave, lane, arrive, end);
                    const bool isFree = tracks_.isFree(candidate, way.route->source);
                    if (isFree || corners.empty()) corners = candidate;
                    if (isFree) return true;
                }
            }
            return false;
        };
        const auto tryLanes = [&](QPointF end) {
            for (const double lane : {way.start.x(), end.x()}) {
                if (hasClearRun(way, lane) && tryLane(lane, end)) return true;
            }
            const auto [top, bottom] = std::minmax({way.start.y(), end.y()});
            for (int number = 0; number < kSideLanes; ++number) {
                const double lane = way.side - number * kLanePitch;
                if (obstacles_.isClear(lane, top, bottom) && tryLane(lane, end)) return true;
            }
            return false;
        };
        const bool isLaid = std::ranges::any_of(
            std::array{0, 9, -9}, [&](double shift) { return tryLanes(way.end + QPointF(shift, 0)); });
        for (int number = 0;
             !isLaid && number < kSideLanes && !tryLane(way.side - number * kLanePitch, way.end);)
            ++number;
        tracks_.take(corners, way.route->source);
    }

private:
    QPolygonF cornersOf(QPointF start, double leave, double lane, double arrive, QPointF end) const {
        const double gap = end.y() - start.y();
        const double unit = gap > 0 ? std::min(spread_, gap / (kRowPitch - kNodeHeight)) : spread_;
        const double top = start.y() + leave * unit, bottom = end.y() - arrive * unit;
        QPolygonF corners{start};
        if (lane != start.x()) corners << QPointF(start.x(), top) << QPointF(lane, top);
        if (lane != end.x()) corners << QPointF(lane, bottom) << QPointF(end.x(), bottom);
        return corners << end;
    }

    Obstacles obstacles_;
    double spread_;
    Tracks tracks_;
};

}  // namespace

QPainterPath Route::path() const {
    const QPolygonF& points = corners;
    QPainterPath way(points.front());
    for (int corner = 1; corner + 1 < points.size(); ++corner) {
        const auto towards = [&](QPointF other) {
            const QLineF leg(points[corner], other);
            return leg.isNull() ? other : leg.pointAt(std::min(0.5, kBendRadius / leg.length()));
        };
        way.lineTo(towards(points[corner - 1]));
        way.quadTo(points[corner], towards(points[corner + 1]));
    }
    way.lineTo(end());
    return way;
}

QRectF Route::bounds() const { return corners.boundingRect().adjusted(-kStub, -kStub, kStub, kStub); }

double Route::distanceTo(QPointF point) const {
    const QPolygonF& points = corners;
    double least = HUGE_VAL;
    for (int leg = 1; leg < points.size(); ++leg) {
        const QRectF span = QRectF(points[leg - 1], points[leg]).normalized();
        const QPointF nearest(std::clamp(point.x(), span.left(), span.right()),
                              std::clamp(point.y(), span.top(), span.bottom()));
        least = std::min(least, QLineF(nearest, point).length());
    }
    return least;
}

std::vector<Route> routesBetween(std::vector<QRectF> boxes, const Wiring& wiring, Flow flow) {
    if (flow == Flow::Across) {
        for (QRectF& box : boxes) box = {box.topLeft().transposed(), box.size().transposed()};
    }
    std::vector<Route> routes;
    for (int reader = 0; reader < std::ssize(boxes); ++reader) {
        for (const int source : wiring.sources[reader]) routes.push_back({source, reader});
    }
    Router router(boxes, flow == Flow::Down ? 1 : 2);
    std::vector<Way> ways;
    ways.reserve(routes.size());
    for (Route& route : routes) {
        const QRectF &from = boxes[route.source], &to = boxes[route.reader];
        const bool areApart = std::abs(from.left() - to.left()) > from.width() + 2 * kStub;
        Way way{&route, outputPort(from), inputPort(to),
                (areApart ? std::max(from.left(), to.left()) : std::min(from.left(), to.left())) -
                    2 * kBendRadius};
        way.lane = router.hasClearRun(way, way.start.x()) ? way.start.x()
                   : router.hasClearRun(way, way.end.x()) ? way.end.x()
                                                          : way.side;
        ways.push_back(way);
    }
    for (size_t first = 0; first < ways.size();) {
        const int reader = routes[first].reader;
        const size_t count = wiring.sources[reader].size();
        if (count > 1) spreadEnds({&ways[first], count}, boxes[reader]);
        first += count;
    }
    // Short wires have the least choice, and get the lanes nearest to the layers.
    std::ranges::stable_sort(ways, {}, &Way::length);
    for (const Way& way : ways) router.lay(way);
    for (Route& route : routes) {
        for (QPointF& corner : route.corners) corner = flow == Flow::Down ? corner : corner.transposed();
    }
    return routes;
}

}  // namespace espalier::ui
