#include "ui/data/picture_grid.h"

#include <QCache>
#include <QPainter>

#include "core/base/random.h"
#include "core/data/images/sample_picture.h"
#include "core/samples/augmentation.h"
#include "ui/common/theme.h"
#include "ui/common/widgets.h"
#include "ui/common/wording.h"
#include "ui/data/sample_parts.h"
#include "ui/document/sample_edits.h"
#include "ui/plots/scene_pictures.h"
#include "ui/tasks/task_page.h"

namespace espalier::ui {
namespace {

constexpr int kSide = 84;

}  // namespace

class PictureGrid::Model : public QAbstractListModel {
public:
    Model(QWidget& view, const Document& document, const PictureReview& review)
        : QAbstractListModel(&view), view_(view), document_(document), review_(review) {}

    void display(Rows shown, bool augmented) {
        const std::optional<ProjectPictures> pictures = document_.data().pictures();
        const bool areSame = pictures && pictures->areSameAs(pictures_) && shown == rows;
        if (!areSame) beginResetModel();
        pictures_ = pictures.value_or(ProjectPictures{.samples = std::make_shared<const Samples>()});
        parts_ = SampleParts(document_.data());
        excluded_ = excludedSamples(document_);
        masks_.clear();
        augmented_ = augmented;
        rows = std::move(shown);
        if (!areSame) return endResetModel();
        if (!rows.empty())
            emit dataChanged(index(0), index(rowCount({}) - 1), {Qt::DisplayRole, Qt::DecorationRole});
    }

    int rowCount(const QModelIndex& parent) const override {
        return parent.isValid() ? 0 : static_cast<int>(rows.size());
    }

    QVariant data(const QModelIndex& index, int role) const override {
        if (!index.isValid()) return {};
        const int32_t row = rows[index.row()];
        switch (role) {
        case Qt::DisplayRole:
            return (isLeftOut(row) ? tr("left out") : labelOf(row)) + QChar::LineSeparator +
                   suggestionText(row);
        case Qt::DecorationRole:
            return thumbnail(row);
        case Qt::ForegroundRole:
            return isLeftOut(row)                  ? theme::colours().warning
                   : suggestionText(row).isEmpty() ? theme::colours().text
                                                   : theme::colours().accent;
        case Qt::ToolTipRole:
            return ui::toolTip(detailsOf(row));
        case Qt::SizeHintRole:
            return QSize(kSide + 20, kSide + 2 * view_.fontMetrics().height() + 10);
        default:
            return {};
        }
    }

    Tile tileOf(int32_t row) const {
        if (row >= pictures_.samples->count) return {};
        if (const std::shared_ptr<const Scenes> scenes = pictures_.samples->scenes)
            return {.picture = pictureOf(*pictures_.samples, pictures_.input, row),
                    .caption = labelOf(row),
                    .details = detailsOf(row),
                    .render = [scenes, row](int side, const OnProgress&) {
                        return annotatedPicture(*scenes, row, side);
                    }};
        return {.picture = pictureOf(*pictures_.samples, pictures_.input, row),
                .caption = labelOf(row),
                .details = detailsOf(row),
                .file = fileOf(*pictures_.samples, row)};
    }

    Rows rows;

private:
    bool isLeftOut(int32_t row) const {
        return excluded_.contains(row) || pictures_.samples->unusable.contains(row);
    }

    QString detailsOf(int32_t row) const {
        const Samples& samples = *pictures_.samples;
        QStringList parts{samples.ids.empty() ? tr("Sample %1").arg(row) : text(samples.ids.front()[row])};
        parts << (samples.unusable.contains(row) ? text(samples.unusable.at(row)) : parts_.text(row));
        if (const auto [label, chance] = review_.suggestionFor(row); !label.empty())
            parts << tr("it looks like %1, at %2%").arg(text(label), QString::number(qRound(100 * chance)));
        parts.removeAll(QString());
        return parts.join("; ");
    }

    QString suggestionText(int32_t row) const {
        const std::string label = review_.suggestionFor(row).first;
        return label.empty() || isLeftOut(row) ? QString() : text(label) + '?';
    }

    QString labelOf(int32_t row) const {
        if (const Scenes* scenes = pictures_.samples->scenes.get())
            return !scenes->isAnnotated(row) ? tr("no label")
                   : scenes->boxes.empty()   ? parts_.text(row)
                                             : text(counted(std::ssize(scenes->boxes[row]), "box"));
        if (pictures_.takesClasses() || !pictures_.dataset) {
            const std::string label = pictures_.labelOf(row, document_.project().data);
            return label.empty() ? tr("no label") : text(label);
        }
        const Schema& schema = pictures_.dataset->binding.schema;
        if (!parts_.of(row) || !schema.target.isUsed()) return parts_.text(row);
        const Field& target = pictures_.samples->field(kTargetField);
        std::vector<float> values(target.width);
        target.read(row, values);
        return pageOf(schema).labelOf(values, schema.target);
    }

    QImage withAnnotation(QImage image, int32_t row) const {
        constexpr int64_t kMostPixels = 10'000'000;  // A larger mask takes too long to read while scrolling.
        const Scenes& scenes = *pictures_.samples->scenes;
        const Size2d size = scenes.sizes[row];
        if (!scenes.isAnnotated(row) || scenes.wanted) return image;
        if (!scenes.mask) return withBoxes(std::move(image), size, scenes.boxes[row]);
        try {
            if (!masks_.contains(row) && size[0] * size[1] <= kMostPixels)
                masks_.insert(row, new ClassMask(scenes.mask(row).resized({image.height(), image.width()})));
        } catch (const Error&) {
            return image;  // It has been changed since it was read.
        }
        return masks_.contains(row) ? withMask(std::move(image), *masks_[row]) : image;
    }

    QPixmap thumbnail(int32_t row) const {
        const qreal ratio = view_.devicePixelRatio();
        QPixmap pixmap(QSize(kSide, kSide) * ratio);
        pixmap.setDevicePixelRatio(ratio);
        pixmap.fill(theme::colours().window);
        std::vector<float> values = pixelsOf(*pictures_.samples, pictures_.input, row);
        if (values.empty()) return pixmap;
        const Augmentation augmentation(document_.data().spec, pictures_.input);
        if (augmented_ && augmentation.isActive() && parts_.of(row) == Part::Training)
            augmentation.apply(values, mix(0, row));
        QImage image = imageOf(values, pictures_.input);
        QRect area({}, image.size().scaled(kSide, kSide, Qt::KeepAspectRatio));
        area.moveCenter(QRect(0, 0, kSide, kSide).center());
        if (image.width() > kSide / 2)
            image = image.scaled(area.size() * ratio, Qt::IgnoreAspectRatio, Qt::SmoothTransformation);
        if (pictures_.samples->scenes) image = withAnnotation(std::move(image), row);
        QPainter painter(&pixmap);
        painter.setOpacity(isLeftOut(row) ? 0.3 : 1);
        painter.drawImage(area, image);
        if (const auto part = parts_.of(row)) painter.fillRect(0, kSide - 3, kSide, 3, colourOf(*part));
        return pixmap;
    }

    const QWidget& view_;
    const Document& document_;
    const PictureReview& review_;
    ProjectPictures pictures_{.samples = std::make_shared<const Samples>()};
    SampleParts parts_;
    std::set<int32_t> excluded_;
    mutable QCache<int32_t, ClassMask> masks_{500};
    bool augmented_ = false;
};

PictureGrid::PictureGrid(const Document& document, const PictureReview& review)
    : model_(new Model(*this, document, review)) {
    setAccessibleName(tr("Pictures"));
    setViewMode(IconMode);
    setMovement(Static);
    setResizeMode(Adjust);
    setLayoutMode(Batched);
    setBatchSize(5000);
    setUniformItemSizes(true);
    setIconSize({kSide, kSide});
    setSelectionMode(ExtendedSelection);
    setModel(model_);
    connect(selectionModel(), &QItemSelectionModel::selectionChanged, this, &PictureGrid::choiceChanged);
}

void PictureGrid::display(Rows rows, bool augmented) { model_->display(std::move(rows), augmented); }

const Rows& PictureGrid::rows() const { return model_->rows; }

Rows PictureGrid::selectedSamples() const {
    Rows selected;
    for (const QModelIndex& index : selectedIndexes()) selected.push_back(model_->rows[index.row()]);
    return selected;
}

int32_t PictureGrid::currentSample() const {
    return currentIndex().isValid() ? model_->rows[currentIndex().row()] : -1;
}

void PictureGrid::chooseAt(int index) {
    if (!model_->rows.empty())
        selectionModel()->setCurrentIndex(model_->index(std::clamp(index, 0, model_->rowCount({}) - 1)),
                                          QItemSelectionModel::ClearAndSelect);
}

Tile PictureGrid::tileOf(int32_t row) const { return model_->tileOf(row); }

}  // namespace espalier::ui
