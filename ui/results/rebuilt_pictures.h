// What an autoencoder makes of pictures.
#pragma once

#include <QImage>

#include "core/model/model.h"

namespace espalier::ui {

bool rebuildsPictures(const Model& model);
/// Each picture, with the network's own on its right.
std::vector<QImage> rebuiltPictures(const Model& model, const Samples& samples, const Rows& rows,
                                    const Device& device);

}  // namespace espalier::ui
