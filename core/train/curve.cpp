#include "core/train/curve.h"

#include <QFile>

#include "core/data/files.h"

namespace espalier {

Path curveFile(const Path& folder) { return folder / "curve.csv"; }

std::vector<CurvePoint> readCurve(const Path& folder, const Progress& progress) {
    std::vector<CurvePoint> points;
    QFile file(curveFile(folder));
    if (!file.open(QIODevice::ReadOnly)) {
        for (const EpochRecord& record : progress.history)
            points.push_back({record.step, record.seconds, record.learningRate, record.training});
        return points;
    }
    file.readLine();
    // A line with no end is still being written, or was cut off by a kill.
    for (QByteArray line = file.readLine(); line.endsWith('\n'); line = file.readLine()) {
        const QByteArrayList cells = line.trimmed().split(',');
        if (cells.size() != 6 || cells[0].toLongLong() <= (points.empty() ? 0 : points.back().step)) break;
        points.push_back({cells[0].toLongLong(),
                          cells[1].toDouble(),
                          cells[2].toDouble(),
                          {cells[3].toLongLong(), cells[4].toDouble(), cells[5].toDouble()}});
    }
    return points;
}

CurveLog::CurveLog(const Path& folder, const Schema& schema, std::vector<CurvePoint> points)
    : file_(curveFile(folder)),
      header_(
          fmt::format("step,seconds,learning_rate,samples,training_loss,training_{}\n", metricName(schema))),
      points_(std::move(points)) {}

void CurveLog::add(const CurvePoint& point) {
    points_.push_back(point);
    if (std::chrono::steady_clock::now() - lastFlush_ > std::chrono::milliseconds(250)) flush();
}

void CurveLog::cutAfter(int64_t step) {
    std::erase_if(points_, [&](const CurvePoint& point) { return point.step > step; });
    written_ = 0;
}

void CurveLog::flush() {
    if (file_.empty() || (written_ > 0 && written_ == points_.size())) return;
    std::string lines;
    for (const auto& [step, seconds, rate, score] : std::span(points_).subspan(written_))
        lines += fmt::format("{},{:.3f},{:.6g},{},{:.6g},{:.6g}\n", step, seconds, rate, score.samples,
                             score.loss, score.metric);
    if (written_ == 0) {
        writeFile(file_, header_ + lines);
    } else {
        appendToFile(file_, lines);
    }
    written_ = points_.size();
    lastFlush_ = std::chrono::steady_clock::now();
}

}  // namespace espalier
