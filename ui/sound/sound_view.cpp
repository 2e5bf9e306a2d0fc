#include "ui/sound/sound_view.h"

#include <QPainter>

#include "core/analysis/sound_picture.h"
#include "ui/common/theme.h"

namespace espalier::ui {

SoundView::SoundView() { setAccessibleName(tr("Wave and spectrogram")); }

void SoundView::display(Sound sound) {
    sound_ = std::move(sound);
    if (!sound_.steps.empty()) {
        const Array levels = spectrogramToShow(sound_.steps, sound_.rate);
        const auto bands = static_cast<int>(levels.shape[0]), frames = static_cast<int>(levels.shape[1]);
        spectrogram_ = QImage(frames, bands, QImage::Format_Indexed8);
        spectrogram_.setColorCount(256);
        for (int cell = 0; const float level : levels.values) {
            spectrogram_.scanLine(bands - 1 - cell / frames)[cell % frames] =
                static_cast<uchar>(255 * std::clamp(level, 0.F, 1.F));
            ++cell;
        }
    }
    update();
}

void SoundView::say(const QString& words) {
    words_ = words;
    display({});
}

void SoundView::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    const theme::Colours& colours = theme::colours();
    painter.setPen(colours.muted);
    if (sound_.steps.empty()) return painter.drawText(rect(), Qt::AlignCenter | Qt::TextWordWrap, words_);
    const int line = fontMetrics().height() + 4, waveHeight = (height() - line) / 3;
    const QRect below(0, height() - line, width(), line),
        cells(0, waveHeight + 6, width(), height() - line - waveHeight - 6);
    painter.drawText(below, Qt::AlignLeft | Qt::AlignVCenter, tr("Low pitch is at the bottom"));
    painter.drawText(below, Qt::AlignRight | Qt::AlignVCenter,
                     tr("%1 s at %2 Hz").arg(sound_.seconds(), 0, 'f', 2).arg(sound_.rate));
    for (int level = 0; level < 256; ++level)
        spectrogram_.setColor(
            level, (level < 170 ? theme::mixed(colours.surface, colours.training, level / 170.0)
                                : theme::mixed(colours.training, colours.text, (level - 170) / 85.0))
                       .rgb());
    painter.drawImage(cells, spectrogram_);

    const auto [least, most] = std::ranges::minmax(sound_.steps);
    const double middle = waveHeight / 2.0, scale = middle / std::max({-least, most, 0.01F});
    painter.setPen(colours.training);
    for (int x = 0; x < width(); ++x) {
        const size_t first = sound_.steps.size() * x / width(),
                     end = std::min(sound_.steps.size(), sound_.steps.size() * (x + 1) / width() + 1);
        const auto [low, high] = std::ranges::minmax(std::span(sound_.steps).subspan(first, end - first));
        painter.drawLine(QPointF(x, middle - scale * high), QPointF(x, middle - scale * low));
    }
}

}  // namespace espalier::ui
