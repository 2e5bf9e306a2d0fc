#include "ui/builder/summary_table.h"

#include <QHeaderView>
#include <QTableView>
#include <QVBoxLayout>

#include "core/model/device.h"
#include "core/project/network/costs.h"
#include "core/project/network/expansion.h"
#include "core/project/network/programs.h"
#include "ui/common/widgets.h"

namespace espalier::ui {

struct SummaryLine {
    QString name, kind, shape;
    Cost cost;
};

namespace {

struct Summary {
    std::vector<SummaryLine> lines;
    QString totals;
};

QString bytesText(double bytes) {
    return QLocale().formattedDataSize(static_cast<qint64>(std::min(bytes, 1e18)), 1,
                                       QLocale::DataSizeSIFormat);
}

/// `lines` are those of the diagram at `path`, with no costs yet.
Summary summarise(const Project& project, const Schema& schema, const Names& path,
                  std::vector<SummaryLine> lines, const OnProgress& onProgress) {
    const LoweredNetwork network = lowerNetwork(project, schema, Mode::Training);
    const bool sound = firstError(network.problems) == nullptr;
    onProgress(0);
    const Program training = sound ? trainingProgram(project, schema) : Program();
    onProgress(0);
    const int64_t batch = project.training.batchSize();
    const std::vector<Cost> costs = costsOfLayers(network, batch, sound ? &training : nullptr);
    const std::string prefix = path.empty() ? "" : firstRepeatOf(path) + ".0.";
    std::map<std::string, Cost> byLine;
    Cost total;
    for (size_t index = 0; index < costs.size(); ++index) {
        const std::string& name = network.expanded[index].name;
        total += costs[index];
        if (name.starts_with(prefix)) byLine[pathOf(name)[path.size()]] += costs[index];
    }
    for (SummaryLine& line : lines) line.cost = byLine[line.name.toStdString()];
    if (!sound) return {std::move(lines), QObject::tr("There are totals once the network has no errors.")};
    return {
        std::move(lines),
        QObject::tr(
            "In all: %1 parameters, %2 multiply-adds a sample, and %3 of tensors to train on batches of %4.")
            .arg(countText(total.parameters), countText(std::llround(total.multiplyAdds)),
                 bytesText(Device().cpu().plan(training, batch).bytes()), QString::number(batch))};
}

}  // namespace

class SummaryTable::Model : public QAbstractTableModel {
public:
    using QAbstractTableModel::QAbstractTableModel;

    void setLines(std::vector<SummaryLine> lines) {
        const bool sameRows = lines.size() == lines_.size();
        if (!sameRows) beginResetModel();
        lines_ = std::move(lines);
        if (!sameRows) endResetModel();
        if (sameRows && !lines_.empty()) emit dataChanged(index(0, 0), index(rowCount({}) - 1, kColumns - 1));
    }

    int rowCount(const QModelIndex& parent) const override {
        return parent.isValid() ? 0 : static_cast<int>(lines_.size());
    }
    int columnCount(const QModelIndex& parent) const override { return parent.isValid() ? 0 : kColumns; }

    QVariant headerData(int column, Qt::Orientation /*orientation*/, int role) const override {
        if (role == Qt::TextAlignmentRole) return alignmentOf(column);
        if (role == Qt::ToolTipRole && column == 4)
            return tr("In one sample's products and convolutions. Training takes about three times as many.");
        if (role == Qt::ToolTipRole && column == 5)
            return tr("Its parameters, its optimiser's state and its output for one batch.");
        if (role != Qt::DisplayRole || column >= kColumns) return {};
        return std::array{tr("Layer"),      tr("Type"),          tr("Output"),
                          tr("Parameters"), tr("Multiply-adds"), tr("Memory")}[column];
    }

    QVariant data(const QModelIndex& cell, int role) const override {
        if (role == Qt::TextAlignmentRole) return alignmentOf(cell.column());
        if (role != Qt::DisplayRole) return {};
        const SummaryLine& line = lines_[cell.row()];
        const auto shown = [](double count) {
            return count > 0 ? countText(std::llround(count)) : QString();
        };
        return std::array{line.name,
                          line.kind,
                          line.shape,
                          shown(static_cast<double>(line.cost.parameters)),
                          shown(line.cost.multiplyAdds),
                          line.cost.bytes > 0 ? bytesText(line.cost.bytes) : QString()}[cell.column()];
    }

private:
    static constexpr int kColumns = 6;
    static int alignmentOf(int column) {
        return (column < 3 ? Qt::AlignLeft : Qt::AlignRight) | Qt::AlignVCenter;
    }

    std::vector<SummaryLine> lines_;
};

SummaryTable::SummaryTable(Editor& editor)
    : editor_(editor), model_(new Model(this)), table_(new QTableView), totals_(paragraph({}, "body")) {
    setObjectName("bottomPanel");
    totals_->setAccessibleName(tr("Totals"));
    table_->setAccessibleName(tr("Summary"));
    table_->setModel(model_);
    makePlain(*table_);
    table_->verticalHeader()->setDefaultSectionSize(26);
    table_->horizontalHeader()->setStretchLastSection(false);
    table_->horizontalHeader()->setDefaultSectionSize(112);
    for (const int column : {0, 1})
        table_->horizontalHeader()->setSectionResizeMode(column, QHeaderView::Stretch);
    table_->setColumnWidth(3, 98);
    table_->setColumnWidth(5, 84);
    totals_->setContentsMargins(10, 4, 10, 8);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(2, 1, 2, 0);
    layout->setSpacing(0);
    layout->addWidget(table_, 1);
    layout->addWidget(totals_);

    connect(&editor, &Editor::changed, this, &SummaryTable::refresh);
    connect(&job_, &Job::failed, totals_,
            [this](const QString& message) { totals_->setText(sentence(message)); });
    connect(table_, &QTableView::clicked, this, [this](const QModelIndex& cell) {
        editor_.reveal(editor_.pathTo(cell.siblingAtColumn(0).data().toString().toStdString()));
    });
}

void SummaryTable::showEvent(QShowEvent* /*event*/) { refresh(); }

void SummaryTable::refresh() {
    if (!isVisible()) return;
    const Document& document = editor_.document();
    std::vector<SummaryLine> lines;
    for (const DrawnLayer& node : editor_.drawing().nodes)
        lines.push_back({text(node.layer->name), text(node.layer->kind()), node.shape()});
    if (document.network() == nullptr) {
        job_.cancel();
        model_->setLines(std::move(lines));
        totals_->setText(tr("There are figures once the data can be used."));
        return;
    }
    job_.start([this, project = document.project(), dataset = document.data().dataset, path = editor_.path(),
                lines = std::move(lines)](const OnProgress& onProgress) {
        return [this, summary = summarise(project, dataset->binding.schema, path, lines, onProgress)] {
            model_->setLines(summary.lines);
            totals_->setText(summary.totals);
        };
    });
}

}  // namespace espalier::ui
