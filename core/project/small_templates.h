// Networks for microcontrollers. The one for keywords is among those for sounds.
#pragma once

#include "core/project/templates.h"

namespace espalier::templates {

void tinyCnn(Project& project, const DataOutline& data);
void gestureSpotter(Project& project, const DataOutline& data);

}  // namespace espalier::templates
