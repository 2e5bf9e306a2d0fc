#include "ui/common/settings_form.h"

#include <QFormLayout>
#include <QToolButton>

#include "core/base/error.h"
#include "ui/common/setting_field.h"
#include "ui/common/theme.h"
#include "ui/common/widgets.h"

namespace espalier::ui {
namespace {

bool needsSameEditor(const Setting& one, const Setting& other) {
    return one.name == other.name && one.help == other.help && one.allowed() == other.allowed();
}

/// Widgets that are made late would otherwise come last when Tab is pressed.
void putInTabOrderAfter(QWidget* previous, const QWidget& parent) {
    for (QWidget* child : parent.findChildren<QWidget*>()) {
        if ((child->focusPolicy() & Qt::TabFocus) != 0 && child->window() == parent.window())
            QWidget::setTabOrder(std::exchange(previous, child), child);
    }
}

}  // namespace

QFormLayout* formLayout() {
    auto* form = new QFormLayout;
    form->setContentsMargins(0, 0, 0, 0);
    form->setSpacing(6);
    form->setFieldGrowthPolicy(QFormLayout::AllNonFixedFieldsGrow);
    return form;
}

void addFormRow(QFormLayout& form, const QString& caption, QWidget* editor) {
    QLabel* name = label({}, "muted");
    name->setFixedWidth(104);
    name->setText(name->fontMetrics().elidedText(caption, Qt::ElideRight, name->width()));
    name->setToolTip(editor->toolTip());
    editor->setAccessibleName(caption);
    editor->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    editor->setMinimumWidth(60);
    form.addRow(name, editor);
}

SettingsForm::SettingsForm(OnEdit onEdit) : onEdit_(std::move(onEdit)), complaint_(paragraph({}, "error")) {
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->addWidget(complaint_);
    complaint_->hide();
}

void SettingsForm::display(const std::vector<Setting>& definitions, const SettingValues& values,
                           const SettingMarks& marks) {
    values_ = values;
    marks_ = marks;
    if (!std::ranges::equal(definitions, std::exchange(definitions_, definitions), needsSameEditor))
        makeRows();
    complaint_->hide();
    showValues();
    setVisible(!definitions.empty());
}

void SettingsForm::makeRows() {
    for (const Row& row : std::exchange(rows_, {})) row.field->disconnect(this);
    if (sheet_ != nullptr) discard(sheet_);
    QFormLayout* form = formLayout();
    sheet_ = new QWidget;
    sheet_->setLayout(form);
    for (const Setting& setting : definitions_) {
        const Row row{new SettingField(setting), new QToolButton};
        const QString name = text(setting.name);
        row.link->setCheckable(true);
        row.link->setProperty("quiet", true);
        row.link->setIcon(theme::icon("link"));
        row.link->setFocusPolicy(Qt::TabFocus);
        row.link->setAccessibleName(tr("Link %1").arg(name));
        row.link->setToolTip(tr("Makes it a setting of the block, which each use can choose"));
        row.field->layout()->addWidget(row.link);
        connect(row.link, &QToolButton::clicked, this, [this, name](bool on) { emit linkToggled(name, on); });
        connect(row.field, &SettingField::entered, this,
                [this, index = rows_.size()](const QString& typed) { submit(index, typed); });
        addFormRow(*form, caption(setting.name), row.field);
        rows_.push_back(row);
    }
    static_cast<QVBoxLayout*>(layout())->insertWidget(0, sheet_);
    sheet_->show();
    setFocusPolicy(Qt::TabFocus);  // Only such a widget can be an anchor.
    putInTabOrderAfter(this, *sheet_);
    setFocusPolicy(Qt::NoFocus);
}

void SettingsForm::showValues() {
    for (size_t index = 0; index < rows_.size(); ++index) {
        const std::string& name = definitions_[index].name;
        rows_[index].field->display(marks_.mixed.contains(name) ? nullptr
                                                                : &Settings(definitions_, values_)[name]);
        const std::string_view chosen = Settings(definitions_, values_).word(name);
        const bool isFound = marks_.found.contains(name) && (chosen == "auto" || chosen == "fine");
        rows_[index].field->showInForce(isFound ? valueText(definitions_[index], marks_.found.at(name))
                                                : QString());
        rows_[index].link->setVisible(marks_.linked.has_value());
        rows_[index].link->setChecked(marks_.linked && marks_.linked->contains(name));
    }
}

void SettingsForm::focusFirst() {
    if (!rows_.empty()) rows_.front().field->setFocus(Qt::TabFocusReason);
}

void SettingsForm::submit(size_t index, const QString& typed) {
    const Setting setting = definitions_[index];
    try {
        const QString plain = setting.kind == Setting::Kind::Number ? QString(typed).replace(',', '.')
                              : setting.kind == Setting::Kind::Size
                                  ? QString(typed).replace(QRegularExpression("[×x]"), " ")
                                  : typed;
        const Value value = setting.parsed(plain.toStdString());
        complaint_->hide();
        mergeKey_ = rows_[index].field->mergeKey();
        if (marks_.mixed.contains(setting.name) || value != Settings(definitions_, values_)[setting.name])
            onEdit_(setting.name, value);
    } catch (const Error& error) {
        showValues();  // The form never shows a value that is not in force.
        complaint_->setText(sentence(text(error.what())));
        complaint_->show();
    }
}

}  // namespace espalier::ui
