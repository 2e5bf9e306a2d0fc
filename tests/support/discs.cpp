#include "tests/support/discs.h"

#include <QPainter>

#include "core/base/random.h"
#include "core/data/io/writing.h"
#include "core/data/scenes/box_formats.h"

namespace espalier::test {

Discs::Discs(uint64_t seed, Size2d size)
    : clean(static_cast<int>(size[1]), static_cast<int>(size[0]), QImage::Format_RGB32),
      mask{size, std::vector<uint8_t>(size[0] * size[1])} {
    RandomSequence random(seed);
    clean.fill(qRgb(90, 110, 90));
    for (int64_t top = 0; top + 48 <= size[0]; top += 48) {
        for (int64_t left = 0; left + 24 <= size[1]; left += 24) {
            const auto label = static_cast<int32_t>(left / 24 % 2);
            const int64_t side = 12 + random.below(7), y = top + 2 + random.below(44 - side),
                          x = left + 2 + random.below(21 - side);
            boxes.push_back({.left = static_cast<float>(x),
                             .top = static_cast<float>(y),
                             .right = static_cast<float>(x + side),
                             .bottom = static_cast<float>(y + side),
                             .label = label});
            for (int64_t row = 0; row < side; ++row) {
                for (int64_t column = 0; column < side; ++column) {
                    if (label == 0 &&
                        std::hypot(2 * row + 1 - side, 2 * column + 1 - side) > static_cast<double>(side))
                        continue;
                    mask.classes[(y + row) * size[1] + x + column] = label + 1;
                    clean.setPixel(static_cast<int>(x + column), static_cast<int>(y + row),
                                   label == 0 ? qRgb(200, 70, 60) : qRgb(60, 90, 210));
                }
            }
        }
    }
    picture = clean;
    for (QRgb& pixel : std::span(reinterpret_cast<QRgb*>(picture.bits()), mask.classes.size())) {
        const auto noise = static_cast<int>(random.below(61)) - 30;
        pixel = qRgb(qRed(pixel) + noise, qGreen(pixel) + noise, qBlue(pixel) + noise);
    }
}

QImage Discs::maskOf(const std::array<QRgb, 3>& colours) const {
    QImage image(picture.size(), QImage::Format_RGB32);
    std::ranges::transform(mask.classes, reinterpret_cast<QRgb*>(image.bits()),
                           [&](uint8_t label) { return colours[label]; });
    return image;
}

void saveImage(const QImage& image, const Path& file, int quality) {
    makeFolder(file.parent_path());
    if (!image.save(file.c_str(), nullptr, quality)) throw std::runtime_error("cannot save " + file.string());
}

Path writeDiscs(const Scratch& scratch, const std::string& folder, int count, const Task* task, Size2d size) {
    const Names classes{"disc", "square"};
    std::vector<BoxRecord> records;
    for (int number = 0; number < count; ++number) {
        const Discs discs(number, size);
        const std::string name = fmt::format("{}.png", number);
        saveImage(discs.picture, scratch / folder / "images" / name);
        if (task == &segmentationTask())
            saveImage(discs.maskOf(kGreyLevels), scratch / folder / "masks" / name);
        if (task == &restorationTask()) saveImage(discs.clean, scratch / folder / "clean" / name);
        records.push_back({name, size});
        for (const BoundingBox& box : discs.boxes) records.back().boxes.push_back({classes[box.label], box});
    }
    if (task == &detectionTask()) scratch.write(folder + "/boxes.json", cocoText(records, classes));
    return scratch / folder;
}

}  // namespace espalier::test
