#include "ui/results/epoch_table.h"

#include <QHeaderView>

#include "ui/common/widgets.h"

namespace espalier::ui {
namespace {

class EpochModel : public QAbstractTableModel {
public:
    EpochModel(const LiveRun& run, QObject* parent) : QAbstractTableModel(parent), run_(run) {}

    void reset() {
        beginResetModel();
        rows_ = static_cast<int>(run_.epochs().size());
        endResetModel();
    }

    void catchUp() {
        const auto rows = static_cast<int>(run_.epochs().size());
        if (rows < rows_) reset();
        if (rows == rows_) return;
        beginInsertRows({}, rows_, rows - 1);
        rows_ = rows;
        endInsertRows();
    }

    int rowCount(const QModelIndex& parent) const override { return parent.isValid() ? 0 : rows_; }
    int columnCount(const QModelIndex& parent) const override { return parent.isValid() ? 0 : 5; }

    QVariant headerData(int column, Qt::Orientation orientation, int role) const override {
        if (role != Qt::DisplayRole || orientation != Qt::Horizontal) return {};
        const QString figure = column % 2 == 1 ? tr("loss") : text(run_.schema().metric().title);
        return column == 0 ? tr("Epoch") : (column < 3 ? tr("Training") : tr("Validation")) + '\n' + figure;
    }

    QVariant data(const QModelIndex& cell, int role) const override {
        if (role != Qt::DisplayRole || cell.row() >= std::ssize(run_.epochs())) return {};
        const EpochRecord& record = run_.epochs()[cell.row()];
        if (cell.column() == 0) return QString::number(record.epoch);
        const Score& score = cell.column() < 3 ? record.training : record.validation;
        if (score.samples == 0) return {};
        return cell.column() % 2 == 1 ? numberText(score.loss)
                                      : text(run_.schema().metric().text(score.metric));
    }

private:
    const LiveRun& run_;
    int rows_ = 0;
};

}  // namespace

EpochTable::EpochTable(const LiveRun& run) {
    auto* epochs = new EpochModel(run, this);
    setAccessibleName(tr("Epochs"));
    setModel(epochs);
    makePlain(*this);
    horizontalHeader()->setSectionResizeMode(QHeaderView::Stretch);
    connect(&run, &LiveRun::replaced, epochs, &EpochModel::reset);
    connect(&run, &LiveRun::changed, this, [this, epochs, &run] {
        epochs->catchUp();
        if (const auto best = static_cast<int>(run.status().bestEpoch) - 1;
            best >= 0 && best != currentIndex().row())
            selectRow(best);
    });
}

}  // namespace espalier::ui
