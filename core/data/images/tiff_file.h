// The first page of a TIFF file, as libtiff reads it.
#pragma once

#include <QIODevice>

#include "core/data/arrays/stored_array.h"
#include "core/data/images/orientation.h"

struct tiff;  // NOLINT(readability-identifier-naming): libtiff's name.

namespace espalier {

struct TiffLayout {
    enum class Alpha { None, Straight, Premultiplied };

    /// As stored, before it is turned.
    int64_t height = 0, width = 0;
    /// The numbers that a pixel has, of which any alpha is the last.
    int samples = 1;
    Alpha alpha = Alpha::None;
    StoredArray::Kind kind = StoredArray::Kind::Unsigned;
    int bits = 8;
    bool zeroIsWhite = false;
    Orientation orientation;

    int bands() const { return samples - (alpha == Alpha::None ? 0 : 1); }
    /// Whether its values lie between black and white, and are no measurements.
    bool holdsLevels() const { return kind == StoredArray::Kind::Unsigned && bits <= 16; }
    /// Whether its type has no range that a picture would fill, so that there is nothing to divide by.
    bool staysAsStored() const { return kind == StoredArray::Kind::Real || bits > 16; }
};

class TiffFile {
public:
    /// By the first four bytes.
    static bool isTiff(QIODevice& device);
    /// The device must outlive it. Errors give the reason, and do not name the file.
    explicit TiffFile(QIODevice& device);
    TiffFile(const TiffFile&) = delete;
    TiffFile& operator=(const TiffFile&) = delete;

    const TiffLayout& layout() const { return layout_; }
    /// [height, width, samples]. A palette and other colour spaces become RGB.
    StoredArray read();
    /// Thumbnails and overviews do not count. It comes last.
    int countPages();

private:
    void readLayout();
    void readBlocks(StoredArray& array);
    void readAsRgba(StoredArray& array);
    [[noreturn]] void throwDamaged() const;

    std::string firstFailure_;
    std::unique_ptr<tiff, void (*)(tiff*)> tiff_;
    TiffLayout layout_;
    bool needsConversion_ = false;
};

}  // namespace espalier
