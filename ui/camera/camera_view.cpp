#include "ui/camera/camera_view.h"

#include <QCamera>
#include <QMediaCaptureSession>
#include <QMediaDevices>
#include <QPainter>
#include <QVideoFrame>
#include <QVideoSink>

#include "ui/common/theme.h"

namespace espalier::ui {

CameraView::CameraView() { setAccessibleName(tr("Camera")); }

void CameraView::showEvent(QShowEvent* /*event*/) {
    // Not before, as Qt then starts its whole machinery for media.
    if (sink_ == nullptr) {
        sink_ = new QVideoSink(this);
        connect(sink_, &QVideoSink::videoFrameChanged, this, [this](const QVideoFrame& latest) {
            if (!isVisible() || !latest.isValid()) return;
            frame_ = latest.toImage().convertToFormat(QImage::Format_RGB32);
            update();
            emit frameChanged();
        });
    }
    const QCameraDevice device = QMediaDevices::defaultVideoInput();
    state_ =
        device.isNull() ? tr("No camera was found. Plug one in, and try again.") : tr("Starting the camera…");
    if (device.isNull() || camera_ != nullptr) return;
    camera_ = new QCamera(device, this);
    auto* session = new QMediaCaptureSession(camera_);
    session->setCamera(camera_);
    session->setVideoSink(sink_);
    connect(camera_, &QCamera::errorOccurred, this, [this](QCamera::Error, const QString& reason) {
        frame_ = {};
        state_ = tr("The camera cannot be used: %1").arg(reason);
        update();
    });
    camera_->start();
}

void CameraView::hideEvent(QHideEvent* /*event*/) {
    delete std::exchange(camera_, nullptr);
    frame_ = {};
}

void CameraView::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    painter.setPen(theme::colours().muted);
    if (frame_.isNull()) return painter.drawText(rect(), Qt::AlignCenter | Qt::TextWordWrap, state_);
    QRect area({}, frame_.size().scaled(size(), Qt::KeepAspectRatio));
    area.moveCenter(rect().center());
    painter.setRenderHint(QPainter::SmoothPixmapTransform);
    painter.drawImage(area, frame_);
}

}  // namespace espalier::ui
