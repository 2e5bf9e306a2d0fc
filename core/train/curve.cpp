#include "core/train/curve.h"

#include <QFile>

#include "core/data/io/files.h"

namespace espalier {

Path curveFile(const Path& folder) { return folder / "curve.csv"; }

History<CurvePoint> readCurve(const Path& folder, const Progress& progress) {
    History<CurvePoint> points;
    QFile file(curveFile(folder));
    if (!file.open(QIODevice::ReadOnly)) {
        for (const EpochRecord& record : progress.history)
            points.append({record.step, record.seconds, record.learningRate, record.training});
        return points;
    }
    file.readLine();
    // A line with no end is still being written, or was cut off by a kill.
    for (QByteArray line = file.readLine(); line.endsWith('\n'); line = file.readLine()) {
        const QByteArrayList cells = line.trimmed().split(',');
        if (cells.size() != 6 || cells[0].toLongLong() <= (points.empty() ? 0 : points.back().step)) break;
        points.append({cells[0].toLongLong(),
                       cells[1].toDouble(),
                       cells[2].toDouble(),
                       {cells[3].toLongLong(), cells[4].toDouble(), cells[5].toDouble()}});
    }
    return points;
}

CurveLog::CurveLog(const Path& folder, const Schema& schema, History<CurvePoint> points)
    : file_(folder.empty() ? folder : curveFile(folder)),
      header_(fmt::format("step,seconds,learning_rate,samples,training_loss,training_{}\n",
                          schema.metric().name)),
      points_(std::move(points)) {}

bool CurveLog::isDue(int64_t step, int64_t stepsPerEpoch, int64_t batch) const {
    constexpr int64_t kSamplesInAPoint = 1024, kPointsBeforeThinning = 2000;
    const int64_t interval = std::max(
        {int64_t{1}, step / kPointsBeforeThinning, std::min(stepsPerEpoch, kSamplesInAPoint / batch)});
    return points_.empty() || step >= points_.back().step + interval;
}

void CurveLog::add(CurvePoint point, const Totals& totals, const Schema& schema) {
    carryOver(totals);
    point.score = scoreOf(unreported_, schema);
    for (const auto& [name, total] : totals) unreported_[name] = -total;
    if (point.score.samples == 0) return;
    point.score.others.clear();  // Curves show one metric, and may have a million points.
    points_.append(std::move(point));
    if (std::chrono::steady_clock::now() - lastFlush_ > std::chrono::milliseconds(250)) flush();
}

void CurveLog::carryOver(const Totals& totals) {
    for (const auto& [name, total] : totals) unreported_[name] += total;
}

void CurveLog::rewindTo(const Progress& progress) {
    points_ = points_.upTo(progress.step);
    written_ = 0;
    unreported_.clear();
    for (const auto& [name, total] : progress.totals) unreported_[name] = -total;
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
