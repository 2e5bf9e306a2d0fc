// Decodes one picture for a network. This is the only place where pictures are turned, blended and resized.
#pragma once

#include <QByteArray>

#include "core/data/images/orientation.h"
#include "core/data/images/resizing.h"
#include "core/project/project.h"

class QImage;

namespace espalier {

constexpr std::array<std::string_view, 8> kPictureEndings{".png", ".jpg",  ".jpeg", ".jfif",
                                                          ".tif", ".tiff", ".bmp",  ".webp"};

/// By its ending, in any letter case.
bool isPictureName(const Path& path);
bool isTiffName(const Path& path);

/// All of a picture's file. Throws an Error with the reason, which does not name the file.
QByteArray pictureBytes(const Path& path);

struct PictureHeader {
    /// Without alpha: 1 for grey, 3 for colour, or those of a TIFF. Zero if the file is no picture.
    int bands = 0;
    /// Whether its samples are signed, floats or of over 16 bits, and so no levels from black to white.
    bool measured = false;
    /// Of a level; 32 for measurements.
    int bits = 8;
};

PictureHeader peekAt(const Path& path);
/// The height and width as it is meant to be seen. Zeros if the file is no picture.
Size2d seenSizeOf(const Path& path);
/// What turns it from how it is stored to that.
Orientation orientationOfFile(const Path& path);

constexpr float kFullLevel = 65'535;

/// Of a value that is not negative. Unlike std::round(), it is done for several values at once.
inline int32_t nearestLevel(float value) { return static_cast<int32_t>(2 * value + 1) / 2; }

struct Picture {
    /// Channels first. Levels are multiples of 1 / kFullLevel, up to 1.
    std::vector<float> values;
    bool measured = false;
    /// Whether its values were not divided by the range of their type.
    bool asStored = false;
    /// Only the first is read.
    int pages = 1;
};

/// Grey and colour are converted to each other; any other count of bands must be that of `shape`. Throws an
/// Error with the reason if it cannot.
Picture decodePicture(const QByteArray& file, const Shape& shape);
/// The same a row at a time, with a lane for each channel, so that only the file's own pixels need memory.
RowSource pictureRows(const QByteArray& file, const Shape& shape);

/// Upright, and with its own levels or palette. It takes GIF and PGM too, but no TIFF.
QImage storedImage(const QByteArray& file);
void requireFewPixels(int64_t width, int64_t height);

}  // namespace espalier
