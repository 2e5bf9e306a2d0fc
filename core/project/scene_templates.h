// The templates for masks, boxes and pictures as targets.
#pragma once

#include "core/project/templates.h"

namespace espalier::templates {

/// A U-Net. For boxes, its decoder ends at a quarter of the picture's sides.
void encoderAndDecoder(Project& project, const DataOutline& data);

/// Adds a decoder, the head and the loss, and sets the training. `skips` are layers with a half, a quarter,
/// an eighth and so on of the picture's sides.
void appendDecoder(Project& project, const DataOutline& data, const Names& skips);

}  // namespace espalier::templates
