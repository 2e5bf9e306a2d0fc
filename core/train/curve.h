// A run's training curve, and the file through which other programs follow it.
#pragma once

#include <chrono>

#include "core/train/progress.h"

namespace espalier {

Path curveFile(const Path& folder);

/// It may reach past `progress`. A run that has no such file gets a point for each epoch.
History<CurvePoint> readCurve(const Path& folder, const Progress& progress);

/// Turns the totals of a backend into points, and appends those to the file.
class CurveLog {
public:
    /// The file is written anew at the first flush. With no folder, there is none.
    CurveLog(const Path& folder, const Schema& schema, History<CurvePoint> points);

    const History<CurvePoint>& points() const { return points_; }
    /// Each point is of enough samples to mean something, and they thin out so that a long run has few.
    bool isDue(int64_t step, int64_t stepsPerEpoch, int64_t batch) const;
    /// Adds `point`, with the score of what the backend's `totals` have gained since the last one.
    void add(CurvePoint point, const Totals& totals, const Schema& schema);
    /// Call it before the backend's totals are set to zero.
    void carryOver(const Totals& totals);
    /// The run goes on from there.
    void rewindTo(const Progress& progress);
    /// Adding does this too, a few times a second.
    void flush();

private:
    Path file_;
    std::string header_;
    History<CurvePoint> points_;
    /// Added to the backend's totals, it gives those since the last point.
    Totals unreported_;
    size_t written_ = 0;
    std::chrono::steady_clock::time_point lastFlush_;
};

}  // namespace espalier
