// Finds texts that differ in little but their punctuation, their numbers or a word or two.
#pragma once

#include <string_view>

#include "core/samples/samples.h"

namespace espalier {

/// For each text, the index of the first that it nearly repeats, or else its own. An empty one repeats none.
Rows firstNearRepeats(const std::vector<std::string_view>& texts);

}  // namespace espalier
