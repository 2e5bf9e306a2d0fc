#include "ui/data/picture_sheet.h"

#include <QPainter>

#include "core/layers/layer.h"
#include "ui/common/theme.h"
#include "ui/common/widgets.h"

namespace espalier::ui {

QPixmap pictureSheet(const Dataset& dataset, qreal pixelRatio) {
    constexpr int kSide = 56;
    constexpr int kPitch = kSide + 6;
    constexpr int kHeading = 26;
    constexpr int kRows = 6;
    constexpr int kMostClasses = 12;
    const Schema& schema = dataset.binding.schema;
    const auto* pixels = std::get_if<Field::Pixels>(&dataset.samples.fields.front().values);
    if (pixels == nullptr || !schema.target.isClass()) return {};
    const Shape& shape = schema.inputs.front().shape;
    const auto& labels = std::get<Field::Indices>(
        std::ranges::find(dataset.samples.fields, kTargetField, &Field::name)->values);

    std::vector<int> shown(std::min<size_t>(kMostClasses, schema.target.classes.size()));
    QPixmap sheet(QSize(static_cast<int>(shown.size()) * kPitch, kHeading + kRows * kPitch) * pixelRatio);
    sheet.setDevicePixelRatio(pixelRatio);
    sheet.fill(Qt::transparent);
    QPainter painter(&sheet);
    painter.setPen(theme::kMuted);
    for (int code = 0; code < std::ssize(shown); ++code) {
        painter.drawText(QRect(code * kPitch, 0, kSide, kHeading), Qt::AlignCenter,
                         text(schema.target.classes[code]));
    }
    for (const int32_t row : dataset.binding.split.training) {
        const int code = labels[row];
        if (code >= std::ssize(shown) || shown[code] == kRows) continue;
        const auto width = static_cast<int>(shape[2]);
        const QImage image((*pixels)->data() + row * elementCount(shape), width, static_cast<int>(shape[1]),
                           width, QImage::Format_Grayscale8);
        const QPoint corner(code * kPitch, kHeading + shown[code]++ * kPitch);
        painter.drawImage(QRect(corner, image.size().scaled(kSide, kSide, Qt::KeepAspectRatio)), image);
    }
    return sheet;
}

}  // namespace espalier::ui
