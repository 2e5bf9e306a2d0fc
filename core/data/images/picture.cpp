#include "core/data/images/picture.h"

#include <QBuffer>
#include <QFile>
#include <QImage>
#include <QImageReader>
#include <QLoggingCategory>
#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/base/text.h"
#include "core/data/images/resizing.h"
#include "core/data/images/tiff_bands.h"
#include "core/data/io/files.h"
#include "core/system/file_descriptor.h"

namespace espalier {
namespace {

constexpr int64_t kMostPixels = 120'000'000;
constexpr int64_t kLargestFile = 1000 << 20;

bool hasKnownFormat(QImageReader& reader) {
    static const bool kPrepared = [] {
        QImageReader::setAllocationLimit(0);  // kMostPixels takes its place.
        QLoggingCategory::setFilterRules("qt.gui.imageio*=false\nqt.gui.icc*=false\nqt.imageformats*=false");
        return true;
    }();
    reader.setAutoTransform(!kPrepared);  // Qt finds only some orientation tags.
    return QByteArrayList{"png", "jpeg", "bmp", "webp"}.contains(reader.format());
}

/// libjpeg fills what is missing with grey. A whole file has its end mark after the start of its pixels.
bool isCutOffJpeg(const QByteArray& file) {
    const auto byte = [&](qsizetype offset) { return static_cast<uint8_t>(file[offset]); };
    qsizetype offset = 2;
    while (offset + 4 <= file.size() && byte(offset) == 0xff && byte(offset + 1) != 0xda)
        offset += byte(offset + 1) == 0xff ? 1 : 2 + (byte(offset + 2) << 8 | byte(offset + 3));
    return file.indexOf("\xff\xd9", offset) < 0;
}

/// A BMP whose rows run from the top states a negative height.
QSize storedSize(const QImageReader& reader) {
    const QSize size = reader.size();
    return size.width() > 0 && size.height() > INT32_MIN ? QSize(size.width(), std::abs(size.height()))
                                                         : QSize();
}

Orientation orientationIn(const QByteArray& file) {
    return orientationOf({file.constData(), static_cast<size_t>(file.size())});
}

/// As a number: for a damaged JPEG, Qt may report a format that is none of QImage::Format.
bool isGrey(int format) {
    return format == QImage::Format_Grayscale8 || format == QImage::Format_Grayscale16;
}

bool isGreyOrColour(int64_t bands) { return bands == 1 || bands == 3; }

void requireBands(int64_t bands, const Shape& shape) {
    if (bands == shape[0] || (isGreyOrColour(bands) && isGreyOrColour(shape[0]))) return;
    throw Error("it has {}, but {} {} wanted; all pictures of a model need the same bands, and data.colour "
                "must be auto for any but 1 or 3",
                counted(bands, "band"), shape[0], shape[0] == 1 ? "is" : "are");
}

/// A JPEG can be decoded at a half, a quarter or an eighth for much less. Four pixels stay for each of ours.
void shrinkWhileDecoding(QImageReader& reader, Orientation orientation, const Shape& shape) {
    const QSize stored = reader.size();
    const QSize seen = orientation.transposes ? stored.transposed() : stored;
    for (const int divisor : {8, 4, 2}) {
        // A part-filled last pixel would shift the whole picture.
        const bool exact = stored.width() % divisor == 0 && stored.height() % divisor == 0;
        if (exact && seen.width() / divisor >= 4 * shape[2] && seen.height() / divisor >= 4 * shape[1])
            return reader.setScaledSize(stored / divisor);
    }
}

QImage upright(QImage image, Orientation orientation) {
    // A quarter turn clockwise mirrors the rows and then transposes.
    image.mirror(orientation.mirrorsColumns, orientation.mirrorsRows != orientation.transposes);
    if (orientation.transposes) image = image.transformed(QTransform().rotate(90));
    if (image.isNull()) throw std::bad_alloc();
    return image;
}

/// With no `shape`, it is read as it is stored.
/// Qt 6.8 takes a WebP file of under 40 bytes, such as a blank mask, for a damaged one.
QByteArray paddedForQt(const QByteArray& file) {
    return file.startsWith("RIFF") && file.size() < 40 ? file.leftJustified(40, 0) : file;
}

QImage readImage(const QByteArray& file, const Shape& shape) {
    QBuffer buffer;
    buffer.setData(paddedForQt(file));
    buffer.open(QIODevice::ReadOnly);
    QImageReader reader(&buffer);
    if (!hasKnownFormat(reader) && !(shape.empty() && QByteArrayList{"gif", "pgm"}.contains(reader.format())))
        throw Error("it is no PNG, JPEG, TIFF, BMP or WebP picture");
    const QSize size = storedSize(reader);
    requireFewPixels(size.width(), size.height());
    if (!shape.empty()) requireBands(isGrey(reader.imageFormat()) ? 1 : 3, shape);
    const Orientation orientation = orientationIn(file);
    const bool jpeg = reader.format() == "jpeg";
    if (jpeg && !size.isEmpty() && !shape.empty()) shrinkWhileDecoding(reader, orientation, shape);
    QImage image = size.isEmpty() || (jpeg && isCutOffJpeg(file)) ? QImage() : reader.read();
    if (image.isNull()) throw Error("it is cut off or damaged");
    return upright(std::move(image), orientation);
}

/// Levels over white. It converts a strip at a time, to bound the memory.
RowSource rowsOf(const QImage& image) {
    if (image.format() == QImage::Format_RGB32) {
        // A photograph's usual format needs no copy.
        return {image.height(), image.width(), [image](int row, std::span<float> out) {
                    const auto* pixels = reinterpret_cast<const QRgb*>(image.constScanLine(row));
                    for (size_t pixel = 0; pixel < out.size() / kLanes; ++pixel) {
                        const std::array levels{qRed(pixels[pixel]), qGreen(pixels[pixel]),
                                                qBlue(pixels[pixel]), 0};
                        for (size_t lane = 0; lane < kLanes; ++lane)
                            out[pixel * kLanes + lane] =
                                static_cast<float>(levels[lane]) * (kFullLevel / 255);
                    }
                }};
    }
    return {image.height(), image.width(), [image, strip = QImage()](int row, std::span<float> out) mutable {
                const int rows = std::clamp((1 << 16) / image.width(), 1, 64);
                if (row % rows == 0)
                    strip = image.copy(0, row, image.width(), std::min(rows, image.height() - row))
                                .convertToFormat(QImage::Format_RGBA64);
                if (strip.isNull()) throw std::bad_alloc();
                std::copy_n(reinterpret_cast<const uint16_t*>(strip.constScanLine(row % rows)), out.size(),
                            out.begin());
                for (size_t pixel = 0; image.hasAlphaChannel() && pixel < out.size(); pixel += kLanes) {
                    for (size_t lane = 0; lane < 3; ++lane)
                        out[pixel + lane] =
                            std::lerp(kFullLevel, out[pixel + lane], out[pixel + 3] / kFullLevel);
                }
            }};
}

/// Grey is repeated for colour, and colour is blended to grey.
RowSource asChannels(RowSource source, int64_t bands, int64_t channels, bool holdsLevels) {
    RowSource rows{.height = source.height, .width = source.width, .lanes = channels};
    std::vector<float> line(source.width * source.lanes);
    rows.read = [=, source = std::move(source), line = std::move(line)](int row,
                                                                        std::span<float> out) mutable {
        source.read(row, line);
        for (int64_t channel = 0; channel < channels; ++channel) {
            for (int64_t column = 0; column < source.width; ++column) {
                const float* pixel = &line[column * source.lanes];
                out[column * channels + channel] =
                    bands > channels ? 0.299F * pixel[0] + 0.587F * pixel[1] + 0.114F * pixel[2]
                                     : pixel[std::min(channel, bands - 1)];
            }
        }
        if (!holdsLevels) return;
        for (float& value : out)
            value = static_cast<float>(std::min(nearestLevel(value), int32_t{UINT16_MAX})) * (1 / kFullLevel);
    };
    return rows;
}

/// It tells `picture` all but its values.
RowSource openPicture(const QByteArray& file, const Shape& shape, Picture& picture) {
    if (file.isEmpty()) throw Error("it is empty");
    QBuffer buffer;
    buffer.setData(file);
    buffer.open(QIODevice::ReadOnly);
    const Size2d size{shape[1], shape[2]};
    if (!TiffFile::isTiff(buffer))
        return asChannels(resizedRows(rowsOf(readImage(file, shape)), size), 3, shape[0], true);

    TiffFile tiff(buffer);
    requireFewPixels(tiff.layout().width, tiff.layout().height);
    const auto bands = std::make_shared<const TiffBands>(tiff.layout(), tiff.read());
    const int count =
        bands->count() > shape[0] && bands->lastIsPadding() ? bands->count() - 1 : bands->count();
    requireBands(count, shape);
    picture.measured = !tiff.layout().holdsLevels();
    picture.asStored = tiff.layout().staysAsStored();
    picture.pages = tiff.countPages();
    RowSource rows = bands->rows();
    rows.read = [bands, read = std::move(rows.read)](int row, std::span<float> out) { read(row, out); };
    return asChannels(resizedRows(std::move(rows), size), count, shape[0], !picture.measured);
}

}  // namespace

void requireFewPixels(int64_t width, int64_t height) {
    if (width * height > kMostPixels)
        throw Error("it has {}×{} pixels, and the limit is {} million", width, height,
                    kMostPixels / 1'000'000);
}

bool isPictureName(const Path& path) { return std::ranges::count(kPictureEndings, endingOf(path)) > 0; }

bool isTiffName(const Path& path) { return endingOf(path) == ".tif" || endingOf(path) == ".tiff"; }

QByteArray pictureBytes(const Path& path) {
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(path, ignored)) throw Error("there is no such file");
    const FileDescriptor file(path, FileDescriptor::Use::Read);
    if (!file.isOpen()) throw Error("it cannot be opened ({})", std::strerror(errno));
    const int64_t size = file.size();
    if (size > kLargestFile) throw Error("it is larger than the limit of {} MB", kLargestFile >> 20);
    QByteArray bytes(size, Qt::Uninitialized);
    if (!file.read(bytes.data(), 0, size)) throw Error("it cannot be read to its end");
    return bytes;
}

PictureHeader peekAt(const Path& path) {
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(path, ignored)) return {};
    const FileDescriptor opened(path, FileDescriptor::Use::Read);
    QFile file;
    if (!opened.isOpen() || !file.open(opened.number(), QIODevice::ReadOnly)) return {};
    if (TiffFile::isTiff(file)) {
        try {
            const TiffLayout layout = TiffFile(file).layout();
            return {layout.bands(), !layout.holdsLevels(),
                    !layout.holdsLevels() ? 32
                    : layout.bits > 8     ? 16
                                          : 8};
        } catch (const Error&) {
            return {};  // Decoding will give the reason.
        }
    }
    QImageReader reader(&file);
    if (!hasKnownFormat(reader) || storedSize(reader).isEmpty()) return {};
    const int format = reader.imageFormat();
    const bool isDeep = format == QImage::Format_Grayscale16 || format == QImage::Format_RGBX64 ||
                        format == QImage::Format_RGBA64;
    return {isGrey(format) ? 1 : 3, false, isDeep ? 16 : 8};
}

Size2d seenSizeOf(const Path& path) {
    const auto seen = [](int64_t height, int64_t width, Orientation orientation) {
        return orientation.transposes ? Size2d{width, height} : Size2d{height, width};
    };
    try {
        QByteArray bytes = paddedForQt(pictureBytes(path));
        QBuffer buffer(&bytes);
        buffer.open(QIODevice::ReadOnly);
        if (TiffFile::isTiff(buffer)) {
            const TiffLayout layout = TiffFile(buffer).layout();
            return seen(layout.height, layout.width, layout.orientation);
        }
        QImageReader reader(&buffer);
        const QSize size = hasKnownFormat(reader) ? storedSize(reader) : QSize();
        return size.isEmpty() ? Size2d{} : seen(size.height(), size.width(), orientationIn(bytes));
    } catch (const Error&) {
        return {};  // Decoding will give the reason.
    }
}

Orientation orientationOfFile(const Path& path) {
    QByteArray bytes = paddedForQt(pictureBytes(path));
    QBuffer buffer(&bytes);
    buffer.open(QIODevice::ReadOnly);
    return TiffFile::isTiff(buffer) ? TiffFile(buffer).layout().orientation : orientationIn(bytes);
}

Picture decodePicture(const QByteArray& file, const Shape& shape) {
    Picture picture;
    picture.values = planesOf(openPicture(file, shape, picture));
    return picture;
}

RowSource pictureRows(const QByteArray& file, const Shape& shape) {
    Picture ignored;
    return openPicture(file, shape, ignored);
}

QImage storedImage(const QByteArray& file) { return readImage(file, {}); }

}  // namespace espalier
