// The reader of IDX files, for the kind "images".
#pragma once

#include "core/data/source.h"

namespace espalier {

std::unique_ptr<Source> openIdx(const Reading& reading);

}  // namespace espalier
