// Plays one sound at a time on the default device.
#pragma once

#include <QBuffer>

#include "core/data/sounds/sound.h"

class QAudioSink;

namespace espalier::ui {

class Loudspeaker : public QObject {
    Q_OBJECT

public:
    using QObject::QObject;
    ~Loudspeaker() override;

    /// False if there is no device.
    bool play(const Sound& sound);
    /// What the device is given: 16 bits on one channel, at `kRate`.
    const QByteArray& played() const { return stream_.data(); }

    static constexpr int kRate = 48'000;

private:
    QBuffer stream_;
    QAudioSink* sink_ = nullptr;
};

}  // namespace espalier::ui
