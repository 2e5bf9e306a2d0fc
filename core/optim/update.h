// Adds gradients, the optimiser's update and the check for NaN to a program.
#pragma once

#include "core/graph/program.h"
#include "core/layers/setting.h"

namespace espalier {

void addUpdate(Program& program, Tensor loss, const Choice& optimizer);

}  // namespace espalier
