// Draws the small examples of masks and of boxes. The same pictures come out each time.
#pragma once

#include "core/base/types.h"

namespace espalier::ui {

/// Cells with nuclei, among stains of the same colours: images/, masks/ and classes.txt.
void makeCells(const Path& folder);
/// Nuts, washers and screws on a bench: images/ and a COCO file.
void makeParts(const Path& folder);

}  // namespace espalier::ui
