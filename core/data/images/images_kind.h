// The two readers of the kind "images".
#pragma once

#include "core/data/source.h"

namespace espalier {

std::unique_ptr<Source> openPictures(const Reading& reading);
std::unique_ptr<Source> openIdx(const Reading& reading);

}  // namespace espalier
