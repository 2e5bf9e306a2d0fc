// The window's colours and icons, light or dark. Colours that tell things apart are from the Okabe-Ito
// palette, for colour-blind readers.
#pragma once

#include <QColor>
#include <QIcon>

#include "core/layers/layer.h"

namespace espalier::ui::theme {

struct Colours {
    QColor window, surface, border, strongBorder, text, muted, faint;
    QColor accent, accentHover, accentTint, error, errorTint, warning;
    QColor training, validation;

    QColor of(Family family) const;
    /// The first two are those of training and validation.
    QColor ofSeries(int index) const;
};

/// `share` is kept within 0 and 1.
QColor mixed(const QColor& from, const QColor& to, double share);

const Colours& light();
bool isDark();
/// Those in force. Read them when painting, as they may change.
const Colours& colours();

/// One of resources/icons, drawn in a colour of whichever theme is in force.
QIcon icon(const QString& name, QColor Colours::* colour = &Colours::muted);

/// Sets the application's style, palette and font.
void apply(bool dark = false);

}  // namespace espalier::ui::theme
