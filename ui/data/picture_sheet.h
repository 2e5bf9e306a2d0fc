// A contact sheet of image data: a few training samples of each class.
#pragma once

#include <QPixmap>

#include "core/data/dataset.h"

namespace espalier::ui {

/// Null unless the data is images.
QPixmap pictureSheet(const Dataset& dataset, qreal pixelRatio);

}  // namespace espalier::ui
