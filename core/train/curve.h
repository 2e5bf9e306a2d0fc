// A run's training curve, and the file through which other programs follow it.
#pragma once

#include <chrono>

#include "core/train/progress.h"

namespace espalier {

Path curveFile(const Path& folder);

/// It may reach past `progress`. A run that has no such file gets a point for each epoch.
std::vector<CurvePoint> readCurve(const Path& folder, const Progress& progress);

class CurveLog {
public:
    CurveLog() = default;
    /// The file is written anew at the first flush.
    CurveLog(const Path& folder, const Schema& schema, std::vector<CurvePoint> points);

    const std::vector<CurvePoint>& points() const { return points_; }
    /// Flushes a few times a second.
    void add(const CurvePoint& point);
    void cutAfter(int64_t step);
    void flush();

private:
    Path file_;
    std::string header_;
    std::vector<CurvePoint> points_;
    size_t written_ = 0;
    std::chrono::steady_clock::time_point lastFlush_;
};

}  // namespace espalier
