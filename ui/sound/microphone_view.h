// The last few seconds that the default microphone heard. It is on only while this is in sight.
#pragma once

#include <span>

#include "ui/sound/sound_view.h"

class QAudioSource;

namespace espalier::ui {

class MicrophoneView : public SoundView {
    Q_OBJECT

public:
    MicrophoneView();

    /// Takes the next steps of the device.
    void hear(std::span<const float> steps, int64_t rate);
    /// What last stood out of the background, in up to this many seconds. Empty if all was silent.
    Sound lastEvent(double seconds) const;

signals:
    void heard();

protected:
    void showEvent(QShowEvent* event) override;
    void hideEvent(QHideEvent* event) override;

private:
    QAudioSource* source_ = nullptr;
    Sound recent_;
    int64_t unshown_ = 0;
};

}  // namespace espalier::ui
