// Operations on windows of a series: [N, rows, columns].
#pragma once

#include "core/inputs/table_input.h"

namespace espalier {

/// Gives each missing value the nearest before it, or else after it.
Tensor withGapsFilled(Tensor x);
/// `series` is [N, rows, 1], with no gaps.
WindowScale scaleOfWindows(Tensor series, const TableInput& table);
/// The same spread for one window, before the least is added to it.
double spreadOfWindow(double deviation, double usualChange, double roughness);

}  // namespace espalier
