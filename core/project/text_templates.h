// Templates for a table with text in it.
#pragma once

#include "core/project/templates.h"

namespace espalier::templates {

void textClassifier(Project& project, const DataOutline& data);
void textTransformer(Project& project, const DataOutline& data);
void textRecurrent(Project& project, const DataOutline& data);
void detectorOfStrangeTexts(Project& project, const DataOutline& data);

/// The network so far is a pretrained body, whose input it points at the text that has pieces.
void appendHeadForText(Project& project, const DataOutline& data);

}  // namespace espalier::templates
