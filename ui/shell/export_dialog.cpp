#include "ui/shell/export_dialog.h"

#include <QCheckBox>
#include <QComboBox>
#include <QFontDatabase>
#include <QFormLayout>
#include <QLineEdit>
#include <QListWidget>
#include <QPainter>
#include <QPlainTextEdit>
#include <QStyledItemDelegate>

#include "core/embedded/budget.h"
#include "ui/common/theme.h"
#include "ui/common/widgets.h"
#include "ui/document/dialogs.h"

namespace espalier::ui {
namespace {

/// A format's name, and beside it what it is for.
class FormatPainter : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;
    static constexpr int kHeight = 26;

    QSize sizeHint(const QStyleOptionViewItem& /*option*/, const QModelIndex& /*index*/) const override {
        return {100, kHeight};
    }

    void paint(QPainter* painter, const QStyleOptionViewItem& option,
               const QModelIndex& index) const override {
        QStyledItemDelegate::paint(painter, option, index);
        painter->setPen(theme::colours().muted);
        painter->drawText(option.rect.adjusted(130, 0, 0, 0), Qt::AlignVCenter,
                          text(exportFormats()[index.data(Qt::UserRole).toInt()].help));
    }
};

QPlainTextEdit* textBox(const QString& name, int lines, bool isReadOnly) {
    auto* box = new QPlainTextEdit;
    box->setAccessibleName(name);
    box->setReadOnly(isReadOnly);
    box->setTabChangesFocus(true);
    box->setFixedHeight(lines * box->fontMetrics().lineSpacing() + 20);
    return box;
}

}  // namespace

ExportDialog::ExportDialog(QWidget& window, Model model, const QString& stem)
    : QDialog(&window),
      model_(std::move(model)),
      stem_(stem),
      form_(new QFormLayout),
      format_(new QListWidget),
      precision_(new QComboBox),
      batch_(new QLineEdit),
      int8_(new QCheckBox(tr("A quarter of the size. The export says what it costs in accuracy."))),
      floats_(new QLineEdit),
      metadata_(textBox(tr("Your metadata"), 2, false)),
      usage_(textBox(tr("How to load it"), 6, true)),

      fault_(paragraph({}, "error")) {
    setWindowTitle(tr("Export"));
    setMinimumWidth(820);
    format_->setAccessibleName(tr("Format"));
    for (int index = 0; const ExportFormat& known : exportFormats()) {
        if (known.suits == nullptr || known.suits(model_.schema))
            (new QListWidgetItem(text(known.name), format_))->setData(Qt::UserRole, index);
        ++index;
    }
    format_->setObjectName("audit");
    format_->setItemDelegate(new FormatPainter(format_));
    format_->setCurrentRow(0);
    format_->setFixedHeight(format_->count() * FormatPainter::kHeight + 12);
    precision_->setAccessibleName(tr("Weights as"));
    precision_->addItems({"f32", "f16", "bf16"});
    batch_->setAccessibleName(tr("Fixed batch size"));
    batch_->setPlaceholderText(tr("any"));
    for (QWidget* field : std::array<QWidget*, 2>{precision_, batch_}) field->setFixedWidth(180);
    int8_->setAccessibleName(tr("In int8"));
    int8_->setChecked(hasBudget(model_.project));
    floats_->setAccessibleName(tr("Layers in floats"));
    floats_->setPlaceholderText(tr("auto; or names with commas between them, or none"));
    connect(int8_, &QCheckBox::toggled, this, &ExportDialog::refresh);
    metadata_->setPlaceholderText(tr("A line for each, such as licence=MIT"));
    usage_->setLineWrapMode(QPlainTextEdit::NoWrap);
    usage_->setObjectName("code");
    usage_->setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
    QPlainTextEdit* names = textBox(tr("Names from the data"), 3, true);
    const std::string held = namesHeldBy(model_.schema);
    names->setPlainText(held.empty() ? tr("None.") : text(held));
    form_->setSpacing(10);
    form_->addRow(format_);
    for (QWidget* field :
         std::array<QWidget*, 7>{precision_, int8_, floats_, batch_, metadata_, names, usage_})
        form_->addRow(field->accessibleName(), field);
    auto* layout = new QVBoxLayout(this);
    layout->addLayout(form_);
    layout->addStretch();
    layout->addLayout(answerRow(*this, tr("Export..."), fault_));
    connect(format_, &QListWidget::currentRowChanged, this, &ExportDialog::refresh);
    refresh();
}

const ExportFormat& ExportDialog::format() const {
    return exportFormats()[format_->currentItem()->data(Qt::UserRole).toInt()];
}

void ExportDialog::refresh() {
    form_->setRowVisible(precision_, format().takesPrecision);
    form_->setRowVisible(int8_, format().takesInt8);
    form_->setRowVisible(floats_, format().takesInt8 && int8_->isChecked());
    form_->setRowVisible(batch_, format().takesBatch);
    form_->setRowVisible(metadata_, format().takesMetadata);
    usage_->setPlainText(text(format().usage(model_, stem_.toStdString())));
}

ExportRequest ExportDialog::request() const {
    ExportRequest request;
    if (format().takesPrecision) request.precision = precisionNamed(precision_->currentText().toStdString());
    if (format().takesInt8 && int8_->isChecked()) {
        Names layers;
        for (const QString& name : floats_->text().split(',', Qt::SkipEmptyParts))
            layers.push_back(name.trimmed().toStdString());
        request.int8 = Int8Options::keeping(layers);
    }
    if (format().takesBatch && !batch_->text().trimmed().isEmpty())
        request.batch = std::get<int64_t>(
            Setting::integer("the batch size", 1, 1, 1'000'000, "").parsed(batch_->text().toStdString()));
    for (const QString& line :
         format().takesMetadata ? metadata_->toPlainText().split('\n') : QStringList()) {
        if (line.trimmed().isEmpty()) continue;
        if (!line.contains('='))
            throw Error("each line of metadata needs a key and a value, as in licence=MIT.");
        request.metadata[line.section('=', 0, 0).trimmed().toStdString()] =
            line.section('=', 1).trimmed().toStdString();
    }
    descriptionOf(model_, request.metadata);
    return request;
}

void ExportDialog::accept() {
    try {
        request();
        QDialog::accept();
    } catch (const Error& error) {
        fault_->setText(sentence(text(error.what())));
    }
}

}  // namespace espalier::ui
