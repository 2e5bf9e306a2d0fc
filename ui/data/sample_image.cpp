#include "ui/data/sample_image.h"

#include <algorithm>

#include "core/base/error.h"

namespace espalier::ui {

std::vector<float> pixelsOf(const Samples& samples, const InputSchema& input, int32_t row) {
    if (samples.unusable.contains(row)) return {};
    std::vector<float> values(elementCount(input.shape));
    try {
        samples.field(input.name).read(row, values);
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

}  // namespace espalier::ui
