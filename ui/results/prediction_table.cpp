#include "ui/results/prediction_table.h"

#include <QHeaderView>

#include "core/analysis/scene_outcomes.h"
#include "core/data/images/sample_picture.h"
#include "core/data/table/table.h"
#include "ui/common/theme.h"
#include "ui/common/widgets.h"
#include "ui/plots/picture_viewer.h"
#include "ui/results/scene_tiles.h"
#include "ui/tasks/task_page.h"

namespace espalier::ui {

PredictedData::PredictedData(std::shared_ptr<const Model> predictor, const Path& from,
                             const OnProgress& onProgress)
    : OtherData(loadOtherData(predictor->project.data, predictor->schema, from, false,
                              [&](double share) { onProgress(share / 2); })),
      model(std::move(predictor)),
      path(from) {
    if (model->schema.target.scene) {
        predictScenes([&](double share) { onProgress((1 + share) / 2); });
        return;
    }
    constexpr int32_t kMostShown = 10'000;
    constexpr size_t kMostValues = 10'000'000;
    struct Enough : std::exception {};
    try {
        predictInRuns(*model, samples, {}, {}, [&](int32_t first, const Predictions& run) {
            predicted.extend(run);
            shown = first + static_cast<int32_t>(run.shape[0]);
            if (shown >= kMostShown || predicted.values.size() >= kMostValues) throw Enough();
            onProgress(0.5 + 0.5 * shown / std::min(samples.count, kMostShown));
        });
    } catch (const Enough&) {
        return;
    }
}

void PredictedData::predictScenes(const OnProgress& onProgress) {
    shown = static_cast<int32_t>(std::min<int64_t>(samples.count, picturesWorth(500, model->schema.target)));
    Rows rows = allRows(shown);
    std::erase_if(rows, [&](int32_t row) { return samples.unusable.contains(row); });
    std::vector<Answer> found;
    const std::vector<Tile> made = predictedTiles(model, std::make_shared<const Samples>(samples), rows,
                                                  samples.count == 1 ? 1000 : 160, found, onProgress);
    tiles.resize(shown);
    answers.resize(shown);
    for (size_t index = 0; index < rows.size(); ++index) {
        tiles[rows[index]] = made[index];
        answers[rows[index]] = found[index];
    }
}

class PredictionTable::Cells : public QAbstractTableModel {
public:
    using QAbstractTableModel::QAbstractTableModel;

    void display(std::shared_ptr<const PredictedData> data) {
        beginResetModel();
        data_ = std::move(data);
        endResetModel();
    }

    int rowCount(const QModelIndex& parent) const override {
        return parent.isValid() || !data_ ? 0 : data_->shown;
    }
    int columnCount(const QModelIndex& parent) const override {
        return parent.isValid() || !data_
                   ? 0
                   : 1 + (data_->table ? static_cast<int>(data_->table->columns.size()) : 0);
    }

    QVariant headerData(int section, Qt::Orientation orientation, int role) const override {
        if (role != Qt::DisplayRole || orientation != Qt::Horizontal || section >= columnCount({})) return {};
        return section == 0 ? tr("Predicted") : text(data_->table->columns[section - 1].name);
    }

    QVariant data(const QModelIndex& cell, int role) const override {
        if (cell.column() == 0 && role == Qt::ForegroundRole) return theme::colours().accent;
        if (cell.column() == 0 && role == Qt::DecorationRole && data_->model->schema.hasPictures())
            return QIcon(QPixmap::fromImage(
                tileOf(*data_, cell.row())
                    .picture.scaled(96, 96, Qt::KeepAspectRatio, Qt::SmoothTransformation)));
        if (role != Qt::DisplayRole) return {};
        return cell.column() == 0
                   ? answerOf(*data_, cell.row())
                   : text(data_->table->columns[cell.column() - 1].text(cell.row()).substr(0, 200))
                         .simplified();
    }

    void enlarge(QWidget& from, int row) const {
        if (data_->model->schema.hasPictures())
            new PictureViewer(from, data_->shown, row,
                              [data = data_](int shown) { return tileOf(*data, shown); });
    }

private:
    static QString answerOf(const PredictedData& data, int32_t row) {
        if (const auto problem = data.samples.unusable.find(row); problem != data.samples.unusable.end())
            return sentence(text(problem->second));
        if (!data.answers.empty()) return data.answers[row].words;
        const Answer answer = ui::answerOf(*data.model, data.predicted, row);
        const Schema& schema = data.model->schema;
        QString words = QString(answer.words).replace('\n', "   ");
        if (schema.furtherTargets.empty() && schema.target.units().size() == 1)
            words = words.section(": ", -1);
        if (answer.intervals.size() == 1)
            return QString("%1  (%2)").arg(words, answer.intervals.front().section(": ", -1));
        const auto chosen = std::ranges::find_if(answer.chances, &BarList::Bar::isAccented);
        return schema.target.classes.empty() || !schema.furtherTargets.empty() ||
                       chosen == answer.chances.end()
                   ? words
                   : QString("%1, %2").arg(words, chosen->figure);
    }

    static Tile tileOf(const PredictedData& data, int32_t row) {
        if (!data.tiles.empty() && !data.samples.unusable.contains(row)) return data.tiles[row];
        return {.picture = pictureOf(data.samples, data.model->schema.inputs.front(), row),
                .caption = answerOf(data, row),
                .file = fileOf(data.samples, row)};
    }

    std::shared_ptr<const PredictedData> data_;
};

PredictionTable::PredictionTable() : cells_(new Cells(this)) {
    setAccessibleName(tr("Predictions"));
    setModel(cells_);
    makePlain(*this);
    setIconSize({48, 48});
    setHorizontalScrollMode(ScrollPerPixel);
    horizontalHeader()->setResizeContentsPrecision(30);
    horizontalHeader()->setMaximumSectionSize(260);
    connect(this, &QTableView::activated, this,
            [this](const QModelIndex& cell) { cells_->enlarge(*this, cell.row()); });
}

void PredictionTable::display(std::shared_ptr<const PredictedData> predicted) {
    verticalHeader()->setDefaultSectionSize(predicted && predicted->model->schema.hasPictures() ? 54 : 28);
    cells_->display(std::move(predicted));
    for (int column = 0; column < std::min(cells_->columnCount({}), 30); ++column)
        resizeColumnToContents(column);
}

}  // namespace espalier::ui
