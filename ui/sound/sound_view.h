// A sound as a wave above its spectrogram.
#pragma once

#include <QImage>
#include <QWidget>

#include "core/data/sounds/sound.h"

namespace espalier::ui {

class SoundView : public QWidget {
    Q_OBJECT

public:
    SoundView();

    void display(Sound sound);
    /// Shows these words in place of a sound.
    void say(const QString& words);
    const Sound& sound() const { return sound_; }

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    Sound sound_;
    QImage spectrogram_;
    QString words_;
};

}  // namespace espalier::ui
