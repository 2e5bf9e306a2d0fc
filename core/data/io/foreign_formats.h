// Formats that people have data in and that no reader here takes.
#pragma once

#include "core/base/types.h"

namespace espalier {

/// If the path is of such a format, throws an Error that names it and says how to convert it.
void refuseForeignFormat(const Path& path);

}  // namespace espalier
