#include "core/data/images/tiff_file.h"

#include <algorithm>
#include <cstring>

#include <tiffio.h>

#include "core/base/error.h"

namespace espalier {
namespace {

using ElementKind = StoredArray::Kind;
using Alpha = TiffLayout::Alpha;

constexpr double kMostBytes = 1000 << 20;
constexpr int kMostBands = 1024, kMostPages = 10'000;

QIODevice& deviceOf(thandle_t handle) { return *static_cast<QIODevice*>(handle); }

toff_t seek(thandle_t handle, toff_t offset, int whence) {
    QIODevice& device = deviceOf(handle);
    const toff_t wanted = offset + (whence == SEEK_CUR   ? device.pos()
                                    : whence == SEEK_END ? device.size()
                                                         : 0);
    const bool inside = wanted <= static_cast<toff_t>(device.size());
    return inside && device.seek(static_cast<qint64>(wanted)) ? wanted : static_cast<toff_t>(-1);
}

int keepFirstFailure(TIFF* /*tiff*/, void* failure, const char* /*module*/, const char* format,
                     va_list values) {
    auto& kept = *static_cast<std::string*>(failure);
    if (kept.empty()) kept = QString::vasprintf(format, values).toStdString();
    return 1;
}

TIFF* openTiff(QIODevice& device, std::string& failure) {
    const std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> options(TIFFOpenOptionsAlloc(),
                                                                               TIFFOpenOptionsFree);
    TIFFOpenOptionsSetMaxSingleMemAlloc(options.get(), static_cast<tmsize_t>(kMostBytes));
    TIFFOpenOptionsSetErrorHandlerExtR(options.get(), keepFirstFailure, &failure);
    TIFFOpenOptionsSetWarningHandlerExtR(
        options.get(), [](TIFF*, void*, const char*, const char*, va_list) { return 1; }, nullptr);
    const auto read = [](thandle_t handle, void* to, tmsize_t bytes) -> tmsize_t {
        return deviceOf(handle).read(static_cast<char*>(to), bytes);
    };
    const auto write = [](thandle_t, void*, tmsize_t) -> tmsize_t { return -1; };
    const auto size = [](thandle_t handle) -> toff_t { return deviceOf(handle).size(); };
    return TIFFClientOpenExt(
        "TIFF", "rm", &device, read, write, seek, [](thandle_t) { return 0; }, size, nullptr, nullptr,
        options.get());
}

template <class T>
T field(TIFF* tiff, uint32_t tag, T otherwise = 0) {
    TIFFGetFieldDefaulted(tiff, tag, &otherwise);
    return otherwise;
}

/// Samples that fill no whole bytes lie end to end, high bits first.
uint16_t packedSample(const uint8_t* row, int64_t index, int bits) {
    int value = 0;
    for (int64_t bit = index * bits; bit < (index + 1) * bits; ++bit)
        value = value << 1 | (row[bit / 8] >> (7 - bit % 8) & 1);
    return static_cast<uint16_t>(value);
}

/// Spreads `count` samples out, each `step` samples after the last.
void copySamples(const uint8_t* from, int64_t count, int bits, uint8_t* to, int64_t step) {
    const int64_t size = (bits + 7) / 8;
    if (bits % 8 == 0 && step == 1) {
        std::memcpy(to, from, count * size);
        return;
    }
    for (int64_t index = 0; index < count; ++index, to += step * size) {
        if (bits % 8 == 0) {
            std::memcpy(to, from + index * size, size);
        } else {
            const uint16_t value = packedSample(from, index, bits);
            std::memcpy(to, &value, size);
        }
    }
}

}  // namespace

bool TiffFile::isTiff(QIODevice& device) {
    using namespace std::string_literals;
    const std::string start = device.peek(4).toStdString();
    return start == "II*\0"s || start == "MM\0*"s || start == "II+\0"s || start == "MM\0+"s;
}

TiffFile::TiffFile(QIODevice& device) : tiff_(openTiff(device, firstFailure_), TIFFClose) {
    if (!tiff_) throwDamaged();
    readLayout();
    firstFailure_.clear();
}

void TiffFile::throwDamaged() const {
    throw Error("it is cut off or damaged{}",
                firstFailure_.empty() ? "" : "; libtiff says: " + firstFailure_);
}

void TiffFile::readLayout() {
    TIFF* tiff = tiff_.get();
    layout_.height = field<uint32_t>(tiff, TIFFTAG_IMAGELENGTH);
    layout_.width = field<uint32_t>(tiff, TIFFTAG_IMAGEWIDTH);
    if (layout_.height == 0 || layout_.width == 0 || std::max(layout_.height, layout_.width) > INT32_MAX)
        throwDamaged();
    uint16_t orientation = 0;
    uint32_t xmpBytes = 0;
    const char* xmp = nullptr;
    if (TIFFGetField(tiff, TIFFTAG_ORIENTATION, &orientation) == 0 &&
        TIFFGetField(tiff, TIFFTAG_XMLPACKET, &xmpBytes, &xmp) != 0)
        orientation = xmpOrientation({xmp, xmpBytes});
    layout_.orientation = Orientation::ofTag(orientation);
    if (TIFFIsCODECConfigured(field<uint16_t>(tiff, TIFFTAG_COMPRESSION)) == 0)
        throw Error("its compression, number {}, is not read; save it with LZW or Deflate",
                    field<uint16_t>(tiff, TIFFTAG_COMPRESSION));
    if (field<uint32_t>(tiff, TIFFTAG_IMAGEDEPTH) > 1) throw Error("it is a volume; save it as an array");

    const auto photometric = field<uint16_t>(tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
    needsConversion_ = photometric > PHOTOMETRIC_RGB;
    if (needsConversion_) {
        layout_.samples = 4;
        layout_.alpha = Alpha::Premultiplied;
        return;
    }
    layout_.samples = field<uint16_t>(tiff, TIFFTAG_SAMPLESPERPIXEL);
    if (layout_.samples > kMostBands)
        throw Error("it has {} bands, and the limit is {}", layout_.samples, kMostBands);
    const int bits = layout_.bits = field<uint16_t>(tiff, TIFFTAG_BITSPERSAMPLE);
    const auto format = field<uint16_t>(tiff, TIFFTAG_SAMPLEFORMAT);
    layout_.kind = format == SAMPLEFORMAT_IEEEFP ? ElementKind::Real
                   : format == SAMPLEFORMAT_INT  ? ElementKind::Signed
                                                 : ElementKind::Unsigned;
    const bool usualSize =
        bits == 16 || bits == 32 || bits == 64 || (bits == 8 && layout_.kind != ElementKind::Real);
    if (format > SAMPLEFORMAT_VOID || bits == 0 || !(usualSize || layout_.holdsLevels()))
        throw Error("its samples are {} of {} bits; save it with integers or floats of 16 or 32 bits",
                    format > SAMPLEFORMAT_VOID ? "complex numbers" : "numbers", bits);
    layout_.zeroIsWhite = photometric == PHOTOMETRIC_MINISWHITE && layout_.holdsLevels();

    // Only a sample that is declared as alpha is one. Any other is a band, such as infrared.
    uint16_t extras = 0;
    const uint16_t* meanings = nullptr;
    TIFFGetField(tiff, TIFFTAG_EXTRASAMPLES, &extras, &meanings);
    if (extras == 0 || extras >= layout_.samples || !layout_.holdsLevels()) return;
    const uint16_t last = meanings[extras - 1];
    layout_.alpha = last == EXTRASAMPLE_ASSOCALPHA   ? Alpha::Premultiplied
                    : last == EXTRASAMPLE_UNASSALPHA ? Alpha::Straight
                                                     : Alpha::None;
}

StoredArray TiffFile::read() {
    StoredArray array{{layout_.height, layout_.width, layout_.samples}, layout_.kind, (layout_.bits + 7) / 8};
    const double bytes = static_cast<double>(layout_.height * layout_.width) * layout_.samples * array.size;
    if (bytes > kMostBytes) throw Error("it unpacks to more than the limit of {} MB", kMostBytes / (1 << 20));
    array.bytes.resize(static_cast<size_t>(bytes));
    if (needsConversion_) {
        readAsRgba(array);
    } else {
        readBlocks(array);
    }
    return array;
}

/// A block is a tile or a strip, of all samples or, in a planar file, of one.
void TiffFile::readBlocks(StoredArray& array) {
    TIFF* tiff = tiff_.get();
    const bool tiled = TIFFIsTiled(tiff) != 0;
    const int64_t height = layout_.height, width = layout_.width, samples = layout_.samples;
    const int64_t blockWidth = tiled ? field<uint32_t>(tiff, TIFFTAG_TILEWIDTH) : width;
    const int64_t blockHeight = tiled
                                    ? field<uint32_t>(tiff, TIFFTAG_TILELENGTH)
                                    : std::min<int64_t>(height, field<uint32_t>(tiff, TIFFTAG_ROWSPERSTRIP));
    const int64_t planes = field<uint16_t>(tiff, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE ? samples : 1;
    const int64_t rowBytes = (blockWidth * (samples / planes) * layout_.bits + 7) / 8;
    if (blockWidth == 0 || blockHeight == 0 ||
        static_cast<double>(rowBytes) * static_cast<double>(blockHeight) > kMostBytes)
        throwDamaged();
    std::vector<uint8_t> block(rowBytes * blockHeight);
    uint32_t number = 0;
    for (int64_t plane = 0; plane < planes; ++plane) {
        for (int64_t top = 0; top < height; top += blockHeight) {
            const int64_t rows = std::min(blockHeight, height - top);
            for (int64_t left = 0; left < width; left += blockWidth, ++number) {
                // GDAL leaves blocks of zeros out.
                if (TIFFGetStrileByteCount(tiff, number) == 0 && TIFFGetStrileOffset(tiff, number) == 0 &&
                    firstFailure_.empty())
                    continue;
                const auto readBlock = tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip;
                if (readBlock(tiff, number, block.data(), std::ssize(block)) < rows * rowBytes)
                    throwDamaged();
                for (int64_t row = 0; row < rows; ++row) {
                    copySamples(&block[row * rowBytes],
                                std::min(blockWidth, width - left) * (samples / planes), layout_.bits,
                                &array.bytes[(((top + row) * width + left) * samples + plane) * array.size],
                                planes);
                }
            }
        }
    }
}

void TiffFile::readAsRgba(StoredArray& array) {
    std::array<char, 1024> reason{};
    if (TIFFRGBAImageOK(tiff_.get(), reason.data()) == 0)
        throw Error("its colours are not read ({}); save it as RGB or grey", reason.data());
    // Asking for its own orientation keeps libtiff from mirroring it.
    if (TIFFReadRGBAImageOriented(tiff_.get(), layout_.width, layout_.height,
                                  reinterpret_cast<uint32_t*>(array.bytes.data()),
                                  field<uint16_t>(tiff_.get(), TIFFTAG_ORIENTATION), 1) == 0)
        throwDamaged();
}

int TiffFile::countPages() {
    TIFF* tiff = tiff_.get();
    int pages = 1;
    for (int seen = 1; seen < kMostPages && TIFFReadDirectory(tiff) != 0; ++seen) {
        const bool lesser =
            (field<uint32_t>(tiff, TIFFTAG_SUBFILETYPE) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) != 0 ||
            2 * int64_t{field<uint32_t>(tiff, TIFFTAG_IMAGEWIDTH)} <= layout_.width + 1;
        pages += lesser ? 0 : 1;
    }
    return pages;
}

}  // namespace espalier
