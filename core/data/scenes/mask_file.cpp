#include "core/data/scenes/mask_file.h"

#include <QBuffer>
#include <QImage>
#include <QtEndian>
#include <numeric>
#include <ranges>

#include "core/base/text.h"
#include "core/data/images/picture.h"
#include "core/data/images/tiff_bands.h"

namespace espalier {
namespace {

/// That of Pascal VOC.
constexpr uint32_t kIgnoredColour = 0xffe0e0c0;

uint32_t valueOfColour(QRgb colour) {
    if (qAlpha(colour) == 0) return 0;
    return qIsGray(colour) ? qRed(colour) : colour | MaskCoding::kColour;
}

/// A negative number, or none, marks a pixel to ignore, as 255 usually does.
uint32_t valueOfNumber(double number) {
    return number >= 0 ? static_cast<uint32_t>(std::llround(std::min(number, double{0xff'ffff}))) : 255;
}

/// As when it was painted in black on a clear layer.
bool showsOnlyInAlpha(const QImage& image) {
    if (!image.hasAlphaChannel() || image.depth() != 32) return false;
    const std::span pixels(reinterpret_cast<const QRgb*>(image.constBits()),
                           static_cast<size_t>(image.sizeInBytes()) / sizeof(QRgb));
    return std::ranges::all_of(pixels, [](QRgb pixel) { return valueOfColour(pixel) == 0; }) &&
           std::ranges::any_of(pixels, [](QRgb pixel) { return qAlpha(pixel) == 0; });
}

StoredMask maskInImage(QImage image) {
    if (showsOnlyInAlpha(image)) {
        image.convertTo(QImage::Format_Alpha8);
        image.reinterpretAsFormat(QImage::Format_Grayscale8);
    }
    StoredMask mask{{image.height(), image.width()}};
    for (const QRgb colour : image.colorTable()) mask.palette.push_back(valueOfColour(colour));
    if (image.format() != QImage::Format_Grayscale8 && image.format() != QImage::Format_Grayscale16 &&
        image.format() != QImage::Format_RGB32)
        image.convertTo(mask.palette.empty() ? QImage::Format_ARGB32 : QImage::Format_Indexed8);
    if (image.isNull()) throw std::bad_alloc();
    std::array<uint32_t, 256> values{};
    std::iota(values.begin(), values.end(), 0);
    std::ranges::copy(mask.palette, values.begin());
    mask.read = [image, values](int64_t row, std::span<uint32_t> out) {
        const uint8_t* line = image.constScanLine(static_cast<int>(row));
        if (image.depth() == 8)
            std::transform(line, line + out.size(), out.begin(),
                           [&](uint8_t index) { return values[index]; });
        if (image.depth() == 16)
            std::copy_n(reinterpret_cast<const uint16_t*>(line), out.size(), out.begin());
        if (image.depth() == 32)
            std::ranges::transform(std::span(reinterpret_cast<const QRgb*>(line), out.size()), out.begin(),
                                   valueOfColour);
    };
    return mask;
}

StoredMask maskInTiff(QIODevice& device) {
    TiffFile file(device);
    requireFewPixels(file.layout().width, file.layout().height);
    TiffLayout layout = file.layout();
    if (layout.bands() != 1 && layout.bands() != 3)
        throw Error("it has {}, and a mask has 1 or 3", counted(layout.bands(), "band"));
    // So that its numbers come as they are stored.
    layout.bits = 32;
    layout.kind = StoredArray::Kind::Signed;
    const auto bands = std::make_shared<const TiffBands>(layout, file.read());
    const RowSource rows = bands->rows();
    return {{rows.height, rows.width}, [bands, rows](int64_t row, std::span<uint32_t> out) {
                std::vector<float> line(out.size() * rows.lanes);
                rows.read(static_cast<int>(row), line);
                for (const float* pixel = line.data(); uint32_t& value : out) {
                    const auto level = [&](int band) { return static_cast<int>(valueOfNumber(pixel[band])); };
                    value =
                        bands->count() == 1 ? level(0) : valueOfColour(qRgb(level(0), level(1), level(2)));
                    pixel += rows.lanes;
                }
            }};
}

StoredMask maskInNpy(QByteArray& bytes) {
    QBuffer buffer(&bytes);
    buffer.open(QIODevice::ReadOnly);
    const auto array = std::make_shared<const StoredArray>(readNpy([&](void* to, size_t count) {
        return buffer.read(static_cast<char*>(to), static_cast<qint64>(count));
    }));
    Shape shape = array->shape;
    if (shape.size() == 3) std::erase(shape, 1);
    if (shape.size() != 2 || array->kind == StoredArray::Kind::Text)
        throw Error("it is an array of {}, and no mask", describe(array->shape));
    return maskInArray(array, {shape[0], shape[1]}, 0);
}

}  // namespace

StoredMask readMaskFile(const Path& path) {
    QByteArray bytes = pictureBytes(path);
    if (endingOf(path) == ".npy") return maskInNpy(bytes);
    QBuffer buffer(&bytes);
    buffer.open(QIODevice::ReadOnly);
    if (TiffFile::isTiff(buffer)) return maskInTiff(buffer);
    StoredMask mask = maskInImage(storedImage(bytes));
    mask.isLossy = bytes.startsWith("\xff\xd8");
    return mask;
}

StoredMask maskInArray(std::shared_ptr<const StoredArray> array, Size2d size, int64_t index, int64_t planes,
                       bool arePlanesLast) {
    return {
        size, [=, array = std::move(array)](int64_t row, std::span<uint32_t> out) {
            const int64_t area = size[0] * size[1];
            for (int64_t pixel = row * size[1]; uint32_t& value : out) {
                const auto numberIn = [&](int64_t plane) {
                    return array->numberAt(index * planes * area +
                                           (arePlanesLast ? pixel * planes + plane : plane * area + pixel));
                };
                value = planes == 1 ? valueOfNumber(numberIn(0))
                                    : static_cast<uint32_t>(std::ranges::max(
                                          std::views::iota(int64_t{0}, planes), {}, numberIn));
                ++pixel;
            }
        }};
}

uint32_t colourOfClass(size_t label) {
    // Okabe and Ito's, which colour-blind readers tell apart, and then hues that are spread evenly.
    constexpr std::array<uint32_t, 8> kFirst{0x000000, 0xe69f00, 0x56b4e9, 0x009e73,
                                             0xf0e442, 0x0072b2, 0xd55e00, 0xcc79a7};
    if (label < kFirst.size()) return MaskCoding::kColour | kFirst[label];
    const auto number = static_cast<int>(label);
    return QColor::fromHsv(number * 137 % 360, 140 + number % 3 * 55, 250 - number % 2 * 60).rgb();
}

MaskCoding paletteCoding(size_t classes) {
    MaskCoding coding{.ignored = kIgnoredColour};
    for (uint32_t label = 0; label < classes; ++label) {
        coding.values.push_back(valueOfColour(colourOfClass(label)));
        coding.indices.push_back(label);
    }
    return coding;
}

std::string maskPng(const ClassMask& mask, const MaskCoding& coding) {
    const uint32_t highest = std::ranges::max(coding.values);
    const bool hasPalette = !coding.indices.empty(),
               hasColours = !hasPalette && highest >= MaskCoding::kColour;
    if (!hasPalette && !hasColours && highest > UINT16_MAX)
        throw Error("a PNG file cannot hold the mask's value {}.", highest);
    const auto rgbOf = [](uint32_t value) {
        return value >= MaskCoding::kColour ? value : MaskCoding::kColour | value * 0x010101;
    };
    QImage image(static_cast<int>(mask.size[1]), static_cast<int>(mask.size[0]),
                 hasPalette      ? QImage::Format_Indexed8
                 : hasColours    ? QImage::Format_RGB888
                 : highest > 255 ? QImage::Format_Grayscale16
                                 : QImage::Format_Grayscale8);
    if (image.isNull()) throw std::bad_alloc();
    // By class, the bytes of its pixel.
    std::array<std::array<uint8_t, 3>, 256> pixels{};
    pixels[ClassMask::kIgnored] = {ClassMask::kIgnored};
    QList<QRgb> palette(256, rgbOf(0));
    palette.back() = kIgnoredColour;
    for (size_t label = 0; label < coding.values.size(); ++label) {
        const uint32_t value = hasPalette   ? coding.indices[label]
                               : hasColours ? qToBigEndian(rgbOf(coding.values[label]) << 8)
                                            : coding.values[label];
        std::memcpy(pixels[label].data(), &value, pixels[label].size());
        if (hasPalette) palette[value] = rgbOf(coding.values[label]);
    }
    if (hasPalette) image.setColorTable(palette);
    const int bytes = image.depth() / 8;
    for (int row = 0; row < image.height(); ++row) {
        uint8_t* to = image.scanLine(row);
        for (const uint8_t label : std::span(mask.classes).subspan(row * mask.size[1], mask.size[1]))
            to = std::copy_n(pixels[label].begin(), bytes, to);
    }
    QBuffer file;
    image.save(&file, "PNG");
    return file.data().toStdString();
}

}  // namespace espalier
