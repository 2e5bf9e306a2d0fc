#include "ui/sound/loudspeaker.h"

#include <QAudioSink>
#include <QMediaDevices>

namespace espalier::ui {

// The device reads the stream until it is gone.
Loudspeaker::~Loudspeaker() { delete sink_; }

bool Loudspeaker::play(const Sound& sound) {
    delete std::exchange(sink_, nullptr);
    std::vector<int16_t> steps;
    std::ranges::transform(resampled(sound, kRate).steps, std::back_inserter(steps), [](float value) {
        return static_cast<int16_t>(32'767 * std::clamp(value, -1.F, 1.F));
    });
    stream_.close();
    stream_.setData(reinterpret_cast<const char*>(steps.data()),
                    static_cast<int>(std::span(steps).size_bytes()));
    stream_.open(QIODevice::ReadOnly);
    const QAudioDevice device = QMediaDevices::defaultAudioOutput();
    if (device.isNull()) return false;
    QAudioFormat format;
    format.setSampleRate(kRate);
    format.setChannelCount(1);
    format.setSampleFormat(QAudioFormat::Int16);
    sink_ = new QAudioSink(device, format);
    sink_->start(&stream_);
    return sink_->error() == QAudio::NoError;
}

}  // namespace espalier::ui
