#include "ui/shell/made_up_pictures.h"

#include <QBuffer>
#include <QPainter>
#include <QPainterPath>

#include "core/base/random.h"
#include "core/data/io/writing.h"
#include "core/data/scenes/box_formats.h"

namespace espalier::ui {
namespace {

constexpr int kSketchSide = 112;
constexpr QRgb kCytoplasm = 0xffd79bbe, kNucleus = 0xff6e469b;

class Sketch {
public:
    Sketch(int number, const QColor& ground) : random_(number) {
        QLinearGradient light(0, 0, kSketchSide, between(0, kSketchSide));
        light.setColorAt(0, varied(ground));
        light.setColorAt(1, varied(ground));
        QPainter(&picture).fillRect(picture.rect(), light);
    }

    double between(double least, double most) { return std::lerp(least, most, random_.uniform()); }
    QPointF point() { return {between(0, kSketchSide), between(0, kSketchSide)}; }

    /// Turned at random, and clear of the others and of the edge.
    std::optional<QTransform> freePlace(double radius) {
        for (int attempt = 0; attempt < 20; ++attempt) {
            const QPointF centre{between(radius, kSketchSide - radius),
                                 between(radius, kSketchSide - radius)};
            const auto touches = [&](const auto& other) {
                return QLineF(centre, other.first).length() < radius + other.second + 2;
            };
            if (std::ranges::any_of(taken_, touches)) continue;
            taken_.emplace_back(centre, radius);
            return QTransform::fromTranslate(centre.x(), centre.y()).rotate(between(0, 360));
        }
        return {};
    }

    void fill(const QPainterPath& path, const QColor& colour) {
        QPainter painter(&picture);
        painter.setRenderHint(QPainter::Antialiasing);
        painter.fillPath(path, varied(colour));
    }

    QImage withNoise() {
        for (QRgb& pixel :
             std::span(reinterpret_cast<QRgb*>(picture.bits()), size_t{kSketchSide} * kSketchSide)) {
            const auto noise = static_cast<int>(between(-12, 12));
            const auto noisy = [&](int level) { return std::clamp(level + noise, 0, 255); };
            pixel = qRgb(noisy(qRed(pixel)), noisy(qGreen(pixel)), noisy(qBlue(pixel)));
        }
        return picture;
    }

    QImage picture{kSketchSide, kSketchSide, QImage::Format_RGB32};

private:
    QColor varied(const QColor& colour) { return colour.lighter(static_cast<int>(between(88, 110))); }

    RandomSequence random_;
    std::vector<std::pair<QPointF, double>> taken_;
};

/// Of a nut, a screw or a washer, within a circle of radius 1.
QPainterPath outlineOfPart(int label) {
    QPainterPath path;
    if (label == 1) {
        path.addPolygon(QPolygonF({{-0.85, -0.45},
                                   {-0.55, -0.45},
                                   {-0.55, -0.18},
                                   {0.7, -0.18},
                                   {1, 0},
                                   {0.7, 0.18},
                                   {-0.55, 0.18},
                                   {-0.55, 0.45},
                                   {-0.85, 0.45}}));
        return path;
    }
    if (label == 0)
        path.addPolygon(QPolygonF({{1, 0}, {0.5, 0.87}, {-0.5, 0.87}, {-1, 0}, {-0.5, -0.87}, {0.5, -0.87}}));
    if (label == 2) path.addEllipse(QPointF(), 1, 1);
    path.addEllipse(QPointF(), 0.45, 0.45);
    return path;
}

void savePng(const QImage& image, const Path& path) {
    QBuffer file;
    image.save(&file, "PNG");
    writeFile(path, file.data().toStdString());
}

}  // namespace

void makeCells(const Path& folder) {
    for (const char* part : {"images", "masks"}) makeFolder(folder / part);
    for (int number = 1; number <= 60; ++number) {
        Sketch sketch(number, QColor(232, 222, 226));
        QImage mask(sketch.picture.size(), QImage::Format_Grayscale8);
        mask.fill(0);
        for (int stain = 0; stain < 5; ++stain) {
            QPainterPath path(sketch.point());
            path.quadTo(path.currentPosition() + sketch.point() / 6,
                        path.currentPosition() + (sketch.point() - sketch.point()) / 3);
            sketch.fill(QPainterPathStroker(QPen(Qt::black, sketch.between(2, 4))).createStroke(path),
                        stain % 2 == 0 ? kCytoplasm : kNucleus);
        }
        for (int cell = 0; cell < 4; ++cell) {
            const double radius = sketch.between(11, 18);
            const std::optional<QTransform> place = sketch.freePlace(radius);
            for (int label = 1; place && label <= 2; ++label) {
                QPainterPath path;
                const double own = label == 1 ? radius : radius * sketch.between(0.35, 0.5);
                path.addEllipse(QPointF(label == 1 ? 0 : sketch.between(-3, 3), 0), own,
                                own * sketch.between(0.7, 1));
                sketch.fill(place->map(path), label == 1 ? kCytoplasm : kNucleus);
                QPainter(&mask).fillPath(place->map(path), QColor(label, label, label));
            }
        }
        const std::string name = fmt::format("cells-{:02}.png", number);
        savePng(sketch.withNoise(), folder / "images" / name);
        savePng(mask, folder / "masks" / name);
    }
    writeFile(folder / "classes.txt", "background\ncytoplasm\nnucleus\n");
}

void makeParts(const Path& folder) {
    const Names classes{"nut", "screw", "washer"};
    makeFolder(folder / "images");
    std::vector<BoxRecord> records;
    for (int number = 1; number <= 80; ++number) {
        Sketch sketch(number, QColor(70, 96, 84));
        BoxRecord& record = records.emplace_back(
            BoxRecord{fmt::format("images/parts-{:02}.png", number), {kSketchSide, kSketchSide}});
        for (int part = 0; part < 2 + number % 5; ++part) {
            const auto label = static_cast<int>(sketch.between(0, 3));
            const double radius = sketch.between(9, 14) * (label == 1 ? 1.3 : 1);
            const std::optional<QTransform> place = sketch.freePlace(radius);
            if (!place) continue;
            const QPainterPath path =
                place->map(QTransform::fromScale(radius, radius).map(outlineOfPart(label)));
            sketch.fill(path, sketch.between(0, 1) < 0.3 ? QColor(205, 170, 90) : QColor(185, 190, 196));
            const QRectF box = path.boundingRect();
            record.boxes.push_back({classes[label],
                                    {.left = static_cast<float>(box.left()),
                                     .top = static_cast<float>(box.top()),
                                     .right = static_cast<float>(box.right()),
                                     .bottom = static_cast<float>(box.bottom())}});
        }
        savePng(sketch.withNoise(), folder / record.picture);
    }
    writeFile(folder / "boxes.json", cocoText(records, classes));
}

}  // namespace espalier::ui
