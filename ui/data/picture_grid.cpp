#include "ui/data/picture_grid.h"

#include <QPainter>

#include "core/base/random.h"
#include "core/layers/layer.h"
#include "ui/common/theme.h"
#include "ui/common/widgets.h"
#include "ui/data/sample_image.h"
#include "ui/data/sample_parts.h"
#include "ui/plots/picture_viewer.h"
#include "ui/tasks/task_page.h"

namespace espalier::ui {
namespace {

constexpr int kSide = 84;

}  // namespace

class PictureGrid::Model : public QAbstractListModel {
public:
    explicit Model(QWidget& view) : QAbstractListModel(&view), view_(view) {}

    void display(const LoadedData& loaded, int onlyClass, bool augmented) {
        beginResetModel();
        data_ = canShow(loaded) ? loaded : LoadedData();
        parts_ = SampleParts(data_);
        augmented_ = augmented;
        rows = data_.dataset ? allRows(data_.dataset->samples.count) : Rows();
        if (onlyClass >= 0) std::erase_if(rows, [&](int32_t row) { return classOf(row) != onlyClass; });
        endResetModel();
    }

    int rowCount(const QModelIndex& parent) const override {
        return parent.isValid() ? 0 : static_cast<int>(rows.size());
    }

    QVariant data(const QModelIndex& index, int role) const override {
        if (!index.isValid()) return {};
        const int32_t row = rows[index.row()];
        switch (role) {
        case Qt::DisplayRole:
            return parts_.isLeftOut(row) ? parts_.text(row) : labelOf(row);
        case Qt::DecorationRole:
            return thumbnail(row);
        case Qt::ForegroundRole:
            return parts_.isLeftOut(row) ? theme::colours().warning : theme::colours().text;
        case Qt::ToolTipRole:
            return ui::toolTip(QString("%1: %2").arg(nameOf(row), parts_.text(row)));
        case Qt::SizeHintRole:
            return QSize(kSide + 12, kSide + view_.fontMetrics().height() + 14);
        default:
            return {};
        }
    }

    Tile tileAt(int index) const {
        const int32_t row = rows[index];
        return {pictureOf(data_.dataset->samples, data_.dataset->binding.schema.inputs.front(), row),
                {},
                QString("%1: %2, %3").arg(nameOf(row), labelOf(row), parts_.text(row))};
    }

    Rows rows;

private:
    const Field& field(std::string_view name) const { return data_.dataset->samples.field(name); }

    int classOf(int32_t row) const {
        const auto* labels = std::get_if<Field::Indices>(&field(kTargetField).values);
        return labels != nullptr ? (*labels)[row] : -1;
    }

    QString nameOf(int32_t row) const {
        const Samples& samples = data_.dataset->samples;
        const QString name = samples.ids.empty() ? tr("Sample %1").arg(row) : text(samples.ids.front()[row]);
        return samples.unusable.contains(row) ? QString("%1 (%2)").arg(name, text(samples.unusable.at(row)))
                                              : name;
    }

    QString labelOf(int32_t row) const {
        const Schema& schema = data_.dataset->binding.schema;
        std::vector<float> values(field(kTargetField).width);
        field(kTargetField).read(row, values);
        return pageOf(schema).labelOf(values, schema.target);
    }

    QPixmap thumbnail(int32_t row) const {
        const InputSchema& input = data_.dataset->binding.schema.inputs.front();
        const qreal ratio = view_.devicePixelRatio();
        QPixmap pixmap(QSize(kSide, kSide) * ratio);
        pixmap.setDevicePixelRatio(ratio);
        pixmap.fill(theme::colours().window);
        std::vector<float> values = pixelsOf(data_.dataset->samples, input, row);
        if (values.empty()) return pixmap;
        const Augmentation augmentation(data_.spec, input);
        if (augmented_ && augmentation.isActive() && parts_.of(row) == Part::Training)
            augmentation.apply(values, mix(0, row));
        const QImage image = imageOf(values, input);
        QRect area({}, image.size().scaled(kSide, kSide, Qt::KeepAspectRatio));
        area.moveCenter(QRect(0, 0, kSide, kSide).center());
        QPainter painter(&pixmap);
        painter.setRenderHint(QPainter::SmoothPixmapTransform, image.width() > kSide / 2);
        painter.setOpacity(parts_.isLeftOut(row) ? 0.3 : 1);
        painter.drawImage(area, image);
        if (const auto part = parts_.of(row)) painter.fillRect(0, kSide - 3, kSide, 3, colourOf(*part));
        return pixmap;
    }

    const QWidget& view_;
    LoadedData data_;
    SampleParts parts_;
    bool augmented_ = false;
};

PictureGrid::PictureGrid() : model_(new Model(*this)) {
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
    connect(this, &QListView::activated, this, [this](const QModelIndex& index) {
        auto* viewer = new PictureViewer(*this, model_->rowCount({}), index.row(),
                                         [this](int shown) { return model_->tileAt(shown); });
        connect(model_, &QAbstractItemModel::modelAboutToBeReset, viewer, &QDialog::reject);
    });
}

bool PictureGrid::canShow(const LoadedData& loaded) {
    return loaded.dataset && loaded.dataset->binding.schema.hasPictures();
}

void PictureGrid::display(const LoadedData& loaded, int onlyClass, bool augmented) {
    model_->display(loaded, onlyClass, augmented);
}

Rows PictureGrid::selectedSamples() const {
    Rows rows;
    for (const QModelIndex& index : selectedIndexes()) rows.push_back(model_->rows[index.row()]);
    return rows;
}

}  // namespace espalier::ui
