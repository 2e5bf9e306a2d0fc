// The window's colours. Those that tell things apart are from the Okabe-Ito palette, for colour-blind
// readers.
#pragma once

#include <QColor>

#include "core/layers/layer.h"

namespace espalier::ui::theme {

constexpr QColor kWindow(0xf3, 0xf5, 0xf7);
constexpr QColor kSurface(0xff, 0xff, 0xff);
constexpr QColor kBorder(0xe0, 0xe4, 0xe9);
constexpr QColor kStrongBorder(0xbf, 0xc7, 0xd0);
constexpr QColor kText(0x1c, 0x24, 0x2d);
constexpr QColor kMuted(0x5f, 0x6b, 0x78);
constexpr QColor kAccent(0x13, 0x79, 0x5b);
constexpr QColor kAccentDark(0x0e, 0x62, 0x49);
constexpr QColor kAccentTint(0xdf, 0xf1, 0xea);
constexpr QColor kError(0xb4, 0x23, 0x18);
constexpr QColor kErrorTint(0xfd, 0xec, 0xea);
constexpr QColor kWarning(0x94, 0x5d, 0x00);
constexpr QColor kTrainingCurve(0x00, 0x72, 0xb2);
constexpr QColor kValidationCurve(0xd5, 0x5e, 0x00);

QColor colourOf(Family family);

/// Sets the application's style, palette and font.
void apply();

}  // namespace espalier::ui::theme
