#include "ui/plots/scene_pictures.h"

#include <QPainter>
#include <algorithm>

#include "core/data/images/sample_picture.h"
#include "core/data/scenes/mask_file.h"
#include "core/tasks/scene_figures.h"
#include "ui/common/wording.h"
#include "ui/plots/picture_wall.h"

namespace espalier::ui {
namespace {

constexpr QRgb kWrongColour = 0xffff00c8, kRightColour = 0xff00b060, kMissedColour = 0xff0060ff;

Size2d shrunkSize(Size2d size, int64_t longestSide) {
    const int64_t longest = std::max<int64_t>({size[0], size[1], 1}), shown = std::min(longest, longestSide);
    return {std::max<int64_t>(1, size[0] * shown / longest), std::max<int64_t>(1, size[1] * shown / longest)};
}

/// So that outlines stay thin on a small picture.
QImage enlarged(const QImage& picture, int longestSide) {
    return picture.scaled(longestSide, longestSide, Qt::KeepAspectRatio, Qt::SmoothTransformation);
}

/// On the scale that suits `model`.
QImage shownLike(const std::vector<float>& values, const std::vector<float>& model, Size2d size) {
    const auto [least, most] = std::ranges::minmax(model);
    const bool holdsLevels = least > -0.2F && most < 1.2F;
    return imageOf(values, {std::ssize(values) / (size[0] * size[1]), size[0], size[1]},
                   holdsLevels && most > 0.25F ? 0 : least, holdsLevels && most > 0.25F ? 1 : most);
}

std::vector<float> restoredAt(const ScenePrediction& prediction, Size2d size) {
    return planesOf(withLanes(resizedRows(rowsOfPlanes(prediction.picture.values, prediction.size), size),
                              prediction.picture.shape[0]));
}

void outline(QImage& picture, Size2d size, const BoundingBox& own, const QColor& colour,
             Qt::PenStyle style = Qt::SolidLine) {
    const BoundingBox box = own.scaled(picture.height() / static_cast<double>(size[0]),
                                       picture.width() / static_cast<double>(size[1]));
    QPainter painter(&picture);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(QPen(colour, std::clamp(picture.width() / 160.0, 1.2, 4.0), style));
    painter.drawRect(QRectF(box.left, box.top, box.width(), box.height()));
}

}  // namespace

QColor colourOfMask(int label) {
    return label == 0 ? QColor(0x7b, 0x87, 0x94) : QColor(colourOfClass(label));
}

QColor colourOfBox(int label) { return colourOfMask(label + 1); }

QImage scenePicture(const Scenes& scenes, int32_t row, int longestSide) {
    const Size2d size = shrunkSize(scenes.sizes[row], longestSide);
    const std::vector<float> values = planesOf(scenes.picture(row, size));
    return shownLike(values, values, size);
}

QImage tintOf(const ClassMask& mask, bool tintsFirst, double strength) {
    std::array<std::array<QRgb, 2>, 256> colours{};
    for (int label = tintsFirst ? 0 : 1; label < ClassMask::kIgnored; ++label) {
        const QColor colour = colourOfMask(label);
        for (const int isEdge : {0, 1})
            colours[label][isEdge] = qPremultiply(qRgba(colour.red(), colour.green(), colour.blue(),
                                                        isEdge == 1 ? 255 : qRound(95 * strength)));
    }
    const auto [height, width] = mask.size;
    QImage tint(static_cast<int>(width), static_cast<int>(height), QImage::Format_ARGB32_Premultiplied);
    for (int row = 0; row < height; ++row) {
        auto* to = reinterpret_cast<QRgb*>(tint.scanLine(row));
        const uint8_t *own = &mask.classes[row * width], *above = row > 0 ? own - width : own,
                      *below = row + 1 < height ? own + width : own;
        for (int64_t column = 0; column < width; ++column) {
            const uint8_t label = own[column];
            const bool isEdge = above[column] != label || below[column] != label ||
                                own[std::max<int64_t>(column - 1, 0)] != label ||
                                own[std::min(column + 1, width - 1)] != label;
            to[column] = colours[label][isEdge ? 1 : 0];
        }
    }
    return tint;
}

QImage withBoxes(QImage picture, Size2d size, const std::vector<BoundingBox>& boxes) {
    for (const BoundingBox& box : boxes) outline(picture, size, box, colourOfBox(box.label));
    return picture;
}

QImage withMask(QImage picture, const ClassMask& mask) {
    // A whole mask's first class is its background. Among strokes, it was painted like any other.
    const ClassMask shown = mask.resized({picture.height(), picture.width()});
    QPainter(&picture).drawImage(0, 0,
                                 tintOf(shown, 2 * std::ranges::count(shown.classes, ClassMask::kIgnored) >
                                                   std::ssize(shown.classes)));
    return picture;
}

QImage withPrediction(QImage picture, const ScenePrediction& prediction) {
    if (!prediction.mask.classes.empty()) return withMask(std::move(picture), prediction.mask);
    if (prediction.picture.values.empty())
        return withBoxes(std::move(picture), prediction.size, prediction.boxes);
    const Size2d size{picture.height(), picture.width()};
    const std::vector<float> values = restoredAt(prediction, size);
    return sideBySide(picture, shownLike(values, values, size));
}

QImage annotatedPicture(const Scenes& scenes, int32_t row, int longestSide) {
    QImage picture = enlarged(scenePicture(scenes, row, longestSide), longestSide);
    if (!scenes.isAnnotated(row)) return picture;
    if (scenes.mask) return withMask(std::move(picture), scenes.mask(row));
    if (!scenes.wanted) return withBoxes(std::move(picture), scenes.sizes[row], scenes.boxes[row]);
    const Size2d size{picture.height(), picture.width()};
    const std::vector<float> wanted = planesOf(scenes.wanted(row, size));
    return sideBySide(picture, shownLike(wanted, wanted, size));
}

QImage judgedPicture(const Scenes& scenes, int32_t row, const ScenePrediction& prediction, int longestSide) {
    QImage picture = enlarged(scenePicture(scenes, row, longestSide), longestSide);
    const Size2d size{picture.height(), picture.width()};
    if (scenes.wanted) {
        const std::vector<float> wanted = planesOf(scenes.wanted(row, size));
        return sideBySide(sideBySide(picture, shownLike(restoredAt(prediction, size), wanted, size)),
                          shownLike(wanted, wanted, size));
    }
    if (scenes.mask) {
        const ClassMask truth = scenes.mask(row).resized(size), predicted = prediction.mask.resized(size);
        QPainter(&picture).drawImage(0, 0, tintOf(predicted, false, 0.6));
        auto* pixels = reinterpret_cast<QRgb*>(picture.bits());
        for (size_t pixel = 0; pixel < truth.classes.size(); ++pixel) {
            if (truth.classes[pixel] != predicted.classes[pixel] &&
                truth.classes[pixel] != ClassMask::kIgnored)
                pixels[pixel] = kWrongColour;
        }
        return picture;
    }
    SceneOutcome scene{.truth = scenes.boxes[row], .found = prediction.boxes};
    matchBoxes(scene);
    for (size_t box = 0; box < scene.found.size(); ++box)
        outline(picture, prediction.size, scene.found[box],
                scene.matches[box] >= 0 ? kRightColour : kWrongColour);
    for (int32_t box = 0; box < std::ssize(scene.truth); ++box) {
        if (std::ranges::count(scene.matches, box) == 0)
            outline(picture, prediction.size, scene.truth[box], kMissedColour, Qt::DotLine);
    }
    return picture;
}

QString legendOfErrors(const TargetSchema& target) {
    return target.task == &segmentationTask() ? QObject::tr("Wrong pixels are magenta.")
           : target.task == &detectionTask()
               ? QObject::tr("Right boxes are green, false alarms magenta, and misses dotted blue.")
               : QObject::tr("Each shows the picture as it came, the network's, and the true one.");
}

QIcon swatchOf(const QColor& colour) {
    QPixmap square(14, 14);
    square.fill(colour);
    QIcon icon(square);
    icon.addPixmap(square, QIcon::Selected);
    return icon;
}

QString legendOfClasses(const TargetSchema& target) {
    const QStringList colours{QObject::tr("Orange"), QObject::tr("Light blue"), QObject::tr("Green"),
                              QObject::tr("Yellow"), QObject::tr("Dark blue"),  QObject::tr("Red"),
                              QObject::tr("Pink")};
    const Names& classes = target.classNames();
    const int64_t first = target.task == &segmentationTask() ? 1 : 0, count = std::ssize(classes) - first;
    QStringList parts;
    for (int64_t index = 0; index < count && count <= colours.size(); ++index)
        parts << QString("%1: %2.").arg(colours[index], text(classes[first + index]));
    return parts.join(' ');
}

}  // namespace espalier::ui
