// The network's diagram as a figure for a paper.
#pragma once

#include "core/project/network/lowering.h"

namespace espalier::ui {

/// A slide is 16:9. It is arranged afresh, from left to right, in as many rows as make it largest.
enum class DiagramForm { Down, Across, Slide };

/// SVG, PDF or PNG, by the file's ending: on white, with each block that is used drawn beside the network.
/// With no lowered network, there are no shapes.
void exportDiagram(const Project& project, const LoweredNetwork* network, const Path& file,
                   DiagramForm form = DiagramForm::Down);

}  // namespace espalier::ui
