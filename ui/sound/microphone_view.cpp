#include "ui/sound/microphone_view.h"

#include <QAudioSource>
#include <QMediaDevices>

#include "core/data/sounds/events.h"

namespace espalier::ui {

MicrophoneView::MicrophoneView() { setAccessibleName(tr("Microphone")); }

void MicrophoneView::showEvent(QShowEvent* /*event*/) {
    if (source_ != nullptr) return;
    const QAudioDevice device = QMediaDevices::defaultAudioInput();
    say(device.isNull() ? tr("No microphone was found. Plug one in, and try again.")
                        : tr("Starting the microphone…"));
    if (device.isNull()) return;
    const QAudioFormat format = device.preferredFormat();
    source_ = new QAudioSource(device, format, this);
    QIODevice* stream = source_->start();
    if (stream == nullptr || !format.isValid())
        return say(tr("The microphone cannot be used. Another program may hold it."));
    connect(stream, &QIODevice::readyRead, this, [this, stream, format] {
        const QByteArray bytes = stream->readAll();
        std::vector<float> steps(format.framesForBytes(static_cast<qint32>(bytes.size())));
        for (size_t value = 0; value < steps.size() * format.channelCount(); ++value)
            steps[value / format.channelCount()] +=
                format.normalizedSampleValue(bytes.constData() + value * format.bytesPerSample()) /
                static_cast<float>(format.channelCount());
        hear(steps, format.sampleRate());
    });
}

void MicrophoneView::hideEvent(QHideEvent* /*event*/) {
    delete std::exchange(source_, nullptr);
    recent_ = {};
    display({});
}

void MicrophoneView::hear(std::span<const float> steps, int64_t rate) {
    constexpr int64_t kSecondsKept = 5, kUpdatesInASecond = 5, kRateShown = 8000;
    recent_.rate = rate;
    recent_.steps.insert(recent_.steps.end(), steps.begin(), steps.end());
    unshown_ += std::ssize(steps);
    if (unshown_ < rate / kUpdatesInASecond) return;
    unshown_ = 0;
    recent_.steps.erase(recent_.steps.begin(),
                        recent_.steps.end() - std::min(std::ssize(recent_.steps), kSecondsKept * rate));
    display(resampled(recent_, kRateShown));
    emit heard();
}

Sound MicrophoneView::lastEvent(double seconds) const {
    const std::vector<Stretch> events =
        eventsIn(recent_, std::max<int64_t>(1, std::llround(seconds * static_cast<double>(recent_.rate))));
    return events.empty() ? Sound() : partOf(recent_, events.back());
}

}  // namespace espalier::ui
