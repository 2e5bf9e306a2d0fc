// The few fixed functions that exported C calls.
#pragma once

#include <string_view>

namespace espalier {

enum class CHelper { Quantise, Rescale, DotOfFloats, DotOfLevels, Recur };

std::string_view sourceOf(CHelper helper);

}  // namespace espalier
