// Tells pictures with masks from pictures in classes, so that masks are never learnt as a class.
#pragma once

#include "core/data/images/picture_list.h"

namespace espalier {

/// Throws an Error that shows a pair if the data is for segmentation.
void refuseMasks(const PictureList& list, const Reading& reading);

}  // namespace espalier
