#include "ui/data/data_view.h"

#include <QComboBox>
#include <QFormLayout>
#include <QListWidget>
#include <QTableWidget>

#include "core/layers/wording.h"
#include "ui/canvas/node_item.h"
#include "ui/common/theme.h"
#include "ui/data/picture_sheet.h"

namespace espalier::ui {
namespace {

QString taskText(const Dataset& dataset) {
    const Schema& schema = dataset.binding.schema;
    const InputSchema& first = schema.inputs.front();
    const QString inputs =
        first.features > 0 ? QObject::tr("%1 sparse").arg(first.features) : shapeText(first.shape);
    const QString target =
        dataset.summary.columns.empty() ? QString() : text(" of " + inQuotes(dataset.summary.target));
    if (!schema.target.isClass())
        return QObject::tr("Regression%1, from %2 input values.").arg(target, inputs);
    return QObject::tr("Classification%1 into %2, from %3 input values.")
        .arg(target, text(counted(std::ssize(schema.target.classes), "class")), inputs);
}

/// For data that is neither a table nor pictures.
QString fieldsText(const Schema& schema) {
    QStringList lines;
    for (const InputSchema& field : schema.inputs) {
        const QString content = field.features > 0 ? QObject::tr("indices below %1, up to %2 in a sample")
                                                         .arg(field.features)
                                                         .arg(field.shape[0])
                                                   : shapeText(field.shape);
        lines << QObject::tr("Field %1: %2").arg(text(inQuotes(field.name)), content);
    }
    return lines.join("\n\n");
}

}  // namespace

DataView::DataView(Document& document)
    : document_(document),
      title_(paragraph({}, "title")),
      subtitle_(paragraph()),
      pictures_(label()),
      counts_{new Figure(tr("Samples")), new Figure(tr("Training")), new Figure(tr("Validation")),
              new Figure(tr("Test"))},
      columns_(
          plainTable({tr("Column"), tr("Kind"), tr("Role"), tr("Missing"), tr("Values")}, tr("Columns"))),
      problems_(new QListWidget) {
    problems_->setAccessibleName(tr("Notes on the data"));
    pictures_->setAlignment(Qt::AlignCenter);
    pictures_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    columns_->setColumnWidth(0, 220);
    auto* figures = new QHBoxLayout;
    for (Figure* count : counts_) figures->addWidget(count);
    QFrame* card = frame("card");
    auto* inCard = new QVBoxLayout(card);
    inCard->addWidget(problems_, 0, Qt::AlignTop);
    inCard->addWidget(columns_, 1);
    inCard->addWidget(pictures_, 1);

    auto* main = new QVBoxLayout;
    main->setContentsMargins(20, 16, 20, 20);
    main->setSpacing(12);
    auto* heading = new QVBoxLayout;
    heading->setSpacing(2);
    heading->addWidget(title_);
    heading->addWidget(subtitle_);
    main->addLayout(heading);
    main->addLayout(figures);
    main->addWidget(card, 1);
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->setSpacing(0);
    layout->addLayout(main, 1);
    layout->addWidget(makePanel());

    connect(&document, &Document::dataChanged, this, &DataView::refresh);
    connect(columns_, &QTableWidget::itemSelectionChanged, this, &DataView::showColumnChoices);
}

QWidget* DataView::makePanel() {
    target_ = new QComboBox;
    connect(target_, &QComboBox::textActivated, this, [this](const QString& name) {
        change("target", [&](DataSpec& spec) {
            spec.target = name.toStdString();
            spec.settings.erase("task");
        });
    });
    QFormLayout* targetForm = formLayout();
    addFormRow(*targetForm, tr("Target"), target_);
    targetRow_ = new QWidget;
    targetRow_->setLayout(targetForm);
    reading_ = new SettingsForm([this](const std::string& name, const Value& value) {
        change(name, [&](DataSpec& spec) { spec.settings[name] = value; });
    });
    split_ = new SettingsForm([this](const std::string& name, const Value& value) {
        change(name, [&](DataSpec& spec) { spec.split[name] = value; });
    });
    column_ = new SettingsForm([this](const std::string& name, const Value& value) {
        change(name, [&](DataSpec& spec) { spec.columns[selectedColumn()][name] = value; });
    });
    columnTitle_ = paragraph({}, "heading");

    auto* content = new QVBoxLayout;
    content->addWidget(label(tr("Reading"), "heading"));
    content->addWidget(targetRow_);
    content->addWidget(reading_);
    content->addSpacing(8);
    content->addWidget(label(tr("Held out"), "heading"));
    content->addWidget(split_);
    content->addSpacing(8);
    content->addWidget(columnTitle_);
    content->addWidget(column_);
    content->addStretch();
    return sidePanel(content);
}

void DataView::change(const std::string& what, const std::function<void(DataSpec&)>& change) {
    DataSpec spec = document_.wantedData();
    change(spec);
    document_.editData(tr("set the data's %1").arg(text(what)), spec);
}

void DataView::refresh() {
    const DataSpec& spec = document_.wantedData();
    const LoadedData& loaded = document_.data();
    const Dataset* dataset = loaded.dataset.get();
    title_->setText(spec.path.empty() ? tr("Random data") : shortPath(spec.path));
    subtitle_->setText(document_.isLoading() ? tr("Reading…")
                       : dataset != nullptr  ? taskText(*dataset)
                                             : tr("This data cannot be used yet."));
    reading_->display(dataSettings(spec.kind), spec.settings);
    split_->display(splitSettings(), spec.split);
    if (document_.isLoading() && loaded.spec.path == spec.path && loaded.summary.samples > 0) return;

    counts_[0]->setValue(loaded.summary.samples > 0 ? QLocale().toString(qlonglong{loaded.summary.samples})
                                                    : QString());
    std::array<int64_t, 3> sizes{};
    if (dataset != nullptr)
        sizes = {dataset->binding.split.trainingSamples(), std::ssize(dataset->binding.split.validation),
                 std::ssize(dataset->testRows())};
    for (size_t part = 0; part < sizes.size(); ++part) {
        counts_[part + 1]->setValue(dataset != nullptr ? QLocale().toString(qlonglong{sizes[part]})
                                                       : QString());
    }
    pictures_->setPixmap(dataset != nullptr ? pictureSheet(*dataset, devicePixelRatio()) : QPixmap());
    if (dataset != nullptr && pictures_->pixmap().isNull())
        pictures_->setText(fieldsText(dataset->binding.schema));
    pictures_->setVisible(dataset != nullptr && loaded.summary.columns.empty());
    showProblems(*problems_, loaded.summary.problems);
    showColumns();
}

void DataView::showColumns() {
    const DataSummary& summary = document_.data().summary;
    columns_->setVisible(!summary.columns.empty());
    targetRow_->setVisible(!summary.columns.empty());
    columns_->setRowCount(static_cast<int>(summary.columns.size()));
    target_->clear();
    for (int row = 0; row < columns_->rowCount(); ++row) {
        const ColumnSummary& column = summary.columns[row];
        const QStringList cells{
            text(column.name), column.kindName(), column.roleName(),
            column.missing > 0 ? QLocale().toString(qlonglong{column.missing}) : QString(),
            text(column.values)};
        for (int place = 0; place < cells.size(); ++place) {
            auto* item = new QTableWidgetItem(cells[place]);
            if (column.role == ColumnSummary::Role::Ignored) item->setForeground(theme::kMuted.lighter(130));
            if (column.role == ColumnSummary::Role::Target) {
                QFont bold = item->font();
                bold.setWeight(QFont::DemiBold);
                item->setFont(bold);
                item->setForeground(theme::kAccent);
            }
            columns_->setItem(row, place, item);
        }
        target_->addItem(text(column.name));
    }
    target_->setCurrentText(text(summary.target));
    showColumnChoices();
}

std::string DataView::selectedColumn() const {
    const QList<QTableWidgetItem*> selected = columns_->selectedItems();
    return selected.empty() ? std::string()
                            : columns_->item(selected.front()->row(), 0)->text().toStdString();
}

void DataView::showColumnChoices() {
    const std::string name = selectedColumn();
    const auto& chosen = document_.wantedData().columns;
    columnTitle_->setText(name.empty() ? QString() : tr("Column %1").arg(text(inQuotes(name))));
    column_->display(columnSettings(), chosen.contains(name) ? chosen.at(name) : SettingValues());
    column_->setVisible(!name.empty());
}

}  // namespace espalier::ui
