#include "core/data/images/picture.h"

#include <QBuffer>
#include <QFile>
#include <QImage>
#include <QImageReader>
#include <QLoggingCategory>
#include <algorithm>
#include <cmath>

#include "core/data/files.h"
#include "core/graph/error.h"

namespace espalier {
namespace {

constexpr int64_t kMostPixels = 120'000'000;
/// Red, green, blue and alpha.
constexpr int64_t kLanes = 4;

bool hasKnownFormat(QImageReader& reader) {
    static const bool kPrepared = [] {
        QImageReader::setAllocationLimit(0);  // kMostPixels takes its place.
        QLoggingCategory::setFilterRules("qt.gui.imageio*=false\nqt.imageformats*=false");
        return true;
    }();
    reader.setAutoTransform(kPrepared);
    return QByteArrayList{"png", "jpeg", "tiff", "bmp", "webp"}.contains(reader.format());
}

/// libjpeg fills what is missing with grey. A whole file has its end mark after the start of its pixels.
bool isCutOffJpeg(const QByteArray& file) {
    const auto byte = [&](qsizetype place) { return static_cast<uint8_t>(file[place]); };
    qsizetype place = 2;
    while (place + 4 <= file.size() && byte(place) == 0xff && byte(place + 1) != 0xda)
        place += byte(place + 1) == 0xff ? 1 : 2 + (byte(place + 2) << 8 | byte(place + 3));
    return file.indexOf("\xff\xd9", place) < 0;
}

bool isTurned(const QImageReader& reader) {
    return reader.transformation().testFlag(QImageIOHandler::TransformationRotate90);
}

/// A JPEG can be decoded at a half, a quarter or an eighth for much less. Four pixels stay for each of ours.
void shrinkWhileDecoding(QImageReader& reader, const Shape& shape) {
    const QSize stored = reader.size();
    const QSize seen = isTurned(reader) ? stored.transposed() : stored;
    for (const int divisor : {8, 4, 2}) {
        // A part-filled last pixel would shift the whole picture.
        const bool exact = stored.width() % divisor == 0 && stored.height() % divisor == 0;
        if (exact && seen.width() / divisor >= 4 * shape[2] && seen.height() / divisor >= 4 * shape[1])
            return reader.setScaledSize(stored / divisor);
    }
}

QImage readImage(const QByteArray& file, const Shape& shape) {
    if (file.isEmpty()) throw Error("it is empty");
    QBuffer buffer;
    buffer.setData(file);
    QImageReader reader(&buffer);
    if (!hasKnownFormat(reader)) throw Error("it is no PNG, JPEG, TIFF, BMP or WebP picture");
    const QSize size = reader.size();
    if (int64_t{size.width()} * size.height() > kMostPixels)
        throw Error("it has {}×{} pixels, and the limit is {} million", size.width(), size.height(),
                    kMostPixels / 1'000'000);
    const bool jpeg = reader.format() == "jpeg";
    if (jpeg && !size.isEmpty()) shrinkWhileDecoding(reader, shape);
    QImage image = size.isEmpty() || (jpeg && isCutOffJpeg(file)) ? QImage() : reader.read();
    if (image.isNull())
        throw Error("it is cut off or damaged{}", reader.format() == "tiff" ? ", or has 32-bit samples" : "");
    if (image.pixelFormat().typeInterpretation() == QPixelFormat::FloatingPoint)
        throw Error("its pixels are floating-point numbers; save it with 8 or 16 bits, or as an array");
    return image;
}

/// The pixels along one axis that make up one of the result's, with weights that add up to 1.
struct Taps {
    int first = 0;
    std::vector<float> weights;

    int end() const { return first + static_cast<int>(weights.size()); }
};

/// A triangle as wide as two pixels of the coarser side.
std::vector<Taps> tapsFor(int from, int64_t to) {
    const double step = from / static_cast<double>(to);
    const double reach = std::max(step, 1.0);
    std::vector<Taps> all(to);
    for (int64_t place = 0; place < to; ++place) {
        const double centre = (static_cast<double>(place) + 0.5) * step;
        Taps& taps = all[place];
        taps.first = std::max(0, static_cast<int>(std::lround(centre - reach)));
        float total = 0;
        for (int pixel = taps.first; pixel < std::min(from, static_cast<int>(std::lround(centre + reach)));
             ++pixel)
            total += taps.weights.emplace_back(
                static_cast<float>(std::max(0.0, 1 - std::abs(pixel + 0.5 - centre) / reach)));
        for (float& weight : taps.weights) weight /= total;
    }
    return all;
}

/// Gives an image's rows in turn as levels over white. It converts a strip at a time, to bound the memory.
class RowReader {
public:
    explicit RowReader(const QImage& image) : image_(image), row_(image.width() * kLanes) {}

    const std::vector<float>& operator[](int row) {
        const int rows = std::clamp((1 << 16) / image_.width(), 1, 64);
        if (row % rows == 0)
            strip_ = image_.copy(0, row, image_.width(), std::min(rows, image_.height() - row))
                         .convertToFormat(QImage::Format_RGBA64);
        if (strip_.isNull()) throw std::bad_alloc();
        std::copy_n(reinterpret_cast<const uint16_t*>(strip_.constScanLine(row % rows)), row_.size(),
                    row_.begin());
        for (size_t pixel = 0; image_.hasAlphaChannel() && pixel < row_.size(); pixel += kLanes) {
            for (size_t lane = 0; lane < 3; ++lane)
                row_[pixel + lane] = std::lerp(kFullLevel, row_[pixel + lane], row_[pixel + 3] / kFullLevel);
        }
        return row_;
    }

private:
    const QImage& image_;
    QImage strip_;
    std::vector<float> row_;
};

/// [height, width, lanes]
std::vector<float> resized(const QImage& image, int64_t height, int64_t width) {
    const std::vector<Taps> down = tapsFor(image.height(), height);
    const std::vector<Taps> across = tapsFor(image.width(), width);
    std::vector<float> result(height * width * kLanes);
    std::vector<float> narrow(width * kLanes);
    RowReader rows(image);
    for (int row = 0, firstOpen = 0; row < image.height(); ++row) {
        const std::vector<float>& wide = rows[row];
        for (int64_t column = 0; column < width; ++column) {
            std::array<float, kLanes> sum{};
            const float* pixel = &wide[across[column].first * kLanes];
            for (const float weight : across[column].weights) {
                for (int64_t lane = 0; lane < kLanes; ++lane) sum[lane] += weight * *pixel++;
            }
            std::ranges::copy(sum, &narrow[column * kLanes]);
        }
        while (firstOpen < height && down[firstOpen].end() <= row) ++firstOpen;
        for (int64_t target = firstOpen; target < height && down[target].first <= row; ++target) {
            const float weight = down[target].weights[row - down[target].first];
            for (size_t place = 0; place < narrow.size(); ++place)
                result[target * narrow.size() + place] += weight * narrow[place];
        }
    }
    return result;
}

}  // namespace

bool isPictureName(const Path& path) {
    constexpr std::array<std::string_view, 8> kEndings{".png", ".jpg",  ".jpeg", ".jfif",
                                                       ".tif", ".tiff", ".bmp",  ".webp"};
    return std::ranges::count(kEndings, endingOf(path)) > 0;
}

PictureHeader peekAt(const Path& path) {
    QFile file(QFile::decodeName(path.c_str()));
    if (!std::filesystem::is_regular_file(path) || !file.open(QIODevice::ReadOnly)) return {};
    QImageReader reader(&file);
    if (!hasKnownFormat(reader) || reader.size().isEmpty()) return {};
    const QSize size = isTurned(reader) ? reader.size().transposed() : reader.size();
    const QImage::Format format = reader.imageFormat();
    const bool grey = format == QImage::Format_Grayscale8 || format == QImage::Format_Grayscale16;
    return {size.height(), size.width(), !grey};
}

std::vector<uint16_t> decodePicture(const QByteArray& file, const Shape& shape) {
    const std::vector<float> pixels = resized(readImage(file, shape), shape[1], shape[2]);
    const int64_t area = shape[1] * shape[2];
    std::vector<uint16_t> levels(shape[0] * area);
    for (int64_t place = 0; place < area; ++place) {
        const float* pixel = &pixels[place * kLanes];
        for (int64_t channel = 0; channel < shape[0]; ++channel) {
            const float level =
                shape[0] == 1 ? 0.299F * pixel[0] + 0.587F * pixel[1] + 0.114F * pixel[2] : pixel[channel];
            levels[channel * area + place] = static_cast<uint16_t>(std::lround(std::min(level, kFullLevel)));
        }
    }
    return levels;
}

}  // namespace espalier
