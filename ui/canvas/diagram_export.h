// The network's diagram as a figure for a paper.
#pragma once

#include "core/project/network/lowering.h"

namespace espalier::ui {

/// SVG, PDF or PNG, by the file's ending: on white, with each block that is used drawn beside the network.
/// With no lowered network, there are no shapes.
void exportDiagram(const Project& project, const LoweredNetwork* network, const Path& file);

}  // namespace espalier::ui
