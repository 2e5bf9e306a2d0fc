// One recording's channels as a figure.
#pragma once

#include "core/inputs/input.h"
#include "core/samples/samples.h"
#include "ui/plots/time_plot.h"

namespace espalier::ui {

/// Each of these channels in a lane of its own, the first on top, scaled as the network gets it.
TimeFigure figureOfRecording(const Samples& samples, const InputSchema& input, int32_t row,
                             const Rows& channels);

}  // namespace espalier::ui
