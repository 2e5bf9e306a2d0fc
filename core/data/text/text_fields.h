// Texts as the fields of samples.
#pragma once

#include "core/inputs/input.h"
#include "core/samples/samples.h"

namespace espalier {

struct TextFields {
    std::vector<Field> fields;
    /// The rows that were too long.
    Rows cut;
};

/// For the text of that number among the input's. The lists take no room for their padding.
TextFields encodeTexts(const InputSchema& input, size_t text, const TextColumn& cells);

}  // namespace espalier
