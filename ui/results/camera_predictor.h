// Predicts for the latest frame of a camera, over and over, off the window's thread.
#pragma once

#include <QImage>
#include <mutex>

#include "ui/common/job.h"
#include "ui/tasks/task_page.h"

namespace espalier::ui {

class CameraPredictor : public QObject {
    Q_OBJECT

public:
    CameraPredictor();

    /// Frames that come while it is busy are dropped, but for the last.
    void offer(const QImage& frame, const std::shared_ptr<const Model>& model);
    void stop();

signals:
    void answered(const espalier::ui::Answer& answer);
    void failed(const QString& message);

private:
    /// Waits for one.
    QImage nextFrame(const OnProgress& onProgress);

    std::mutex mutex_;
    QImage waiting_;
    /// The one that is at work, or has failed.
    std::shared_ptr<const Model> model_;
    Job job_;
};

}  // namespace espalier::ui
