// How a picture must be turned to be seen upright, as its EXIF or XMP metadata says.
#pragma once

#include <string_view>

namespace espalier {

/// Mirroring comes first, and then the rows become columns.
struct Orientation {
    bool mirrorsColumns = false, mirrorsRows = false, transposes = false;

    /// From the value of the tag, 1 to 8. Any other changes nothing.
    static Orientation ofTag(int tag);
};

/// Of a whole JPEG, PNG or WebP file. As in Pillow, EXIF counts wherever it lies, and XMP if EXIF is silent.
Orientation orientationOf(std::string_view file);
/// The tag in a packet of XMP, or 0.
int xmpOrientation(std::string_view xmp);

}  // namespace espalier
