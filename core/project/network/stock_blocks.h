// The blocks that every project is offered.
#pragma once

#include "core/project/project.h"

namespace espalier {

const Blocks& stockBlocks();
/// A line on what one of them is for.
std::string stockBlockHelp(const std::string& name);

}  // namespace espalier
