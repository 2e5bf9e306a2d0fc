// The templates for sounds.
#pragma once

#include "core/project/templates.h"

namespace espalier::templates {

void soundClassifier(Project& project, const DataOutline& data);
void keywordSpotter(Project& project, const DataOutline& data);
void detectorOfStrangeSounds(Project& project, const DataOutline& data);

}  // namespace espalier::templates
