#include "core/data/images/picture_png.h"

#include <QBuffer>
#include <QImage>

#include "core/data/images/picture.h"

namespace espalier {

std::string picturePng(const Array& picture, int bits) {
    const bool isGrey = picture.shape[0] == 1;
    const int64_t width = picture.shape[2], area = picture.shape[1] * width;
    QImage image(static_cast<int>(width), static_cast<int>(picture.shape[1]),
                 bits == 16 ? (isGrey ? QImage::Format_Grayscale16 : QImage::Format_RGBX64)
                            : (isGrey ? QImage::Format_Grayscale8 : QImage::Format_RGBX8888));
    if (image.isNull()) throw std::bad_alloc();
    const auto fill = [&]<class Level>(Level full) {
        for (int row = 0; row < image.height(); ++row) {
            auto* to = reinterpret_cast<Level*>(image.scanLine(row));
            for (int64_t pixel = row * width; pixel < (row + 1) * width; ++pixel) {
                for (int64_t band = 0; band < picture.shape[0]; ++band)
                    *to++ = static_cast<Level>(
                        nearestLevel(std::clamp(picture.values[band * area + pixel], 0.F, 1.F) * full));
                if (!isGrey) *to++ = full;
            }
        }
    };
    if (bits == 16) fill(uint16_t{UINT16_MAX});
    if (bits != 16) fill(uint8_t{UINT8_MAX});
    QBuffer file;
    image.save(&file, "PNG");
    return file.data().toStdString();
}

}  // namespace espalier
