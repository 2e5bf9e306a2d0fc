// Tells whether a network that knows only English is worth offering.
#pragma once

#include "core/samples/text_column.h"

namespace espalier {

bool looksEnglish(const TextColumn& texts);

}  // namespace espalier
