#include "core/data/images/sample_picture.h"

#include "core/data/images/picture.h"
#include "core/data/scenes/scenes.h"

namespace espalier {

std::vector<float> pixelsOf(const Samples& samples, const InputSchema& input, int32_t row) {
    if (samples.unusable.contains(row)) return {};
    std::vector<float> values(elementCount(input.shape));
    try {
        (samples.scenes ? samples.scenes->overview : samples.field(input.name)).read(row, values);
    } catch (const Error&) {
        return {};  // The cache has gone bad, which training will report.
    }
    return values;
}

QImage imageOf(const std::vector<float>& values, const InputSchema& input) {
    const auto [least, most] = input.needs(InputPort::Conversion::DecodePicture)
                                   ? std::ranges::minmax({0.F, 1.F})
                                   : std::ranges::minmax(values);
    return imageOf(values, input.shape, least, most);
}

QImage pictureOf(const Samples& samples, const InputSchema& input, int32_t row) {
    std::vector<float> values = pixelsOf(samples, input, row);
    values.resize(elementCount(input.shape));
    return imageOf(values, input);
}

QImage imageOf(std::span<const float> values, const Shape& shape, float least, float most) {
    const float scale = most > least ? 255 / (most - least) : 0;
    const int64_t area = shape[1] * shape[2];
    QImage image(static_cast<int>(shape[2]), static_cast<int>(shape[1]), QImage::Format_RGB32);
    auto* pixels = reinterpret_cast<QRgb*>(image.bits());
    for (int64_t index = 0; index < area; ++index) {
        std::array<int, 3> levels{};
        for (int64_t channel = 0; channel < 3; ++channel) {
            const float level = (values[(shape[0] == 3 ? channel : 0) * area + index] - least) * scale;
            levels[channel] = level > 0 ? qRound(std::min(level, 255.F)) : 0;
        }
        pixels[index] = qRgb(levels[0], levels[1], levels[2]);
    }
    return image;
}

QImage originalPicture(const Path& file, int64_t longestSide) {
    const auto [height, width] = seenSizeOf(file);
    if (height == 0) return {};
    const int64_t longest = std::max(height, width), shown = std::min(longest, longestSide);
    const Shape shape{3, divideUp(height * shown, longest), divideUp(width * shown, longest)};
    try {
        const Picture picture = decodePicture(pictureBytes(file), shape);
        const auto [least, most] =
            picture.measured ? std::ranges::minmax(picture.values) : std::ranges::minmax({0.F, 1.F});
        return imageOf(picture.values, shape, least, most);
    } catch (const Error&) {
        return {};
    }
}

QImage withHeatMap(const QImage& picture, const Array& heat) {
    // A few cells far above the rest would leave all else dark.
    std::vector<float> sorted = heat.values;
    const auto high = sorted.begin() + (std::ssize(sorted) - 1) * 99 / 100;
    std::ranges::nth_element(sorted, high);
    const QImage levels = imageOf(heat.values, {1, heat.shape[0], heat.shape[1]}, 0,
                                  *high > 0 ? *high : std::ranges::max(sorted))
                              .scaled(picture.size(), Qt::IgnoreAspectRatio, Qt::SmoothTransformation)
                              .convertToFormat(QImage::Format_Grayscale8);
    QImage lit = picture.convertToFormat(QImage::Format_RGB32);
    for (int row = 0; row < lit.height(); ++row) {
        auto* pixels = reinterpret_cast<QRgb*>(lit.scanLine(row));
        for (int column = 0; column < lit.width(); ++column) {
            const double share = levels.constScanLine(row)[column] / 255.0;
            const auto mixed = [&](int own, double glow) {
                return qRound(std::lerp(0.35 * qGray(pixels[column]), std::lerp(own, glow, 0.4), share));
            };
            pixels[column] = qRgb(mixed(qRed(pixels[column]), 255), mixed(qGreen(pixels[column]), 176),
                                  mixed(qBlue(pixels[column]), 0));
        }
    }
    return lit;
}

}  // namespace espalier
