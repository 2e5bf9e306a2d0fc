// The tokenisers of core/data/text, as Python.
#pragma once

#include "core/inputs/input.h"

namespace espalier {

/// Defines `tokenise(text, column)`, which gives a padded list for each of the text's ports, by name.
/// `column` is as the schema's JSON has it. It needs unicodedata.
std::string tokeniserLines(const InputSchema& input);

}  // namespace espalier
