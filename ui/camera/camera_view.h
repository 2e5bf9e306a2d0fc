// What the default camera sees. It is on only while this is in sight.
#pragma once

#include <QImage>
#include <QWidget>

class QCamera;
class QVideoSink;

namespace espalier::ui {

class CameraView : public QWidget {
    Q_OBJECT

public:
    CameraView();

    /// Null until the first frame.
    const QImage& frame() const { return frame_; }

signals:
    void frameChanged();

protected:
    void showEvent(QShowEvent* event) override;
    void hideEvent(QHideEvent* event) override;
    void paintEvent(QPaintEvent* event) override;

private:
    QVideoSink* sink_ = nullptr;
    QCamera* camera_ = nullptr;
    QImage frame_;
    QString state_;
};

}  // namespace espalier::ui
