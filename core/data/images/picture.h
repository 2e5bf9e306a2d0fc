// Decodes one picture for a network. This is the only place where pictures are turned, blended and resized.
#pragma once

#include <QByteArray>

#include "core/project/project.h"

namespace espalier {

/// By its ending, in any letter case.
bool isPictureName(const Path& path);

struct PictureHeader {
    /// As it is meant to be seen. Zero if the file is no picture.
    int height = 0, width = 0;
    bool colour = false;
};

PictureHeader peekAt(const Path& path);

constexpr float kFullLevel = 65'535;

/// Channels first, in `shape`, which has one channel or three. Throws an Error with the reason if it cannot.
std::vector<uint16_t> decodePicture(const QByteArray& file, const Shape& shape);

}  // namespace espalier
