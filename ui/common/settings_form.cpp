#include "ui/common/settings_form.h"

#include <QCheckBox>
#include <QComboBox>
#include <QFormLayout>
#include <QLineEdit>

#include "core/graph/error.h"
#include "ui/common/widgets.h"

namespace espalier::ui {

QFormLayout* formLayout() {
    auto* form = new QFormLayout;
    form->setContentsMargins(0, 0, 0, 0);
    form->setSpacing(6);
    form->setFieldGrowthPolicy(QFormLayout::AllNonFixedFieldsGrow);
    return form;
}

void addFormRow(QFormLayout& form, const QString& caption, QWidget* editor) {
    QLabel* name = label(caption, "muted");
    name->setFixedWidth(104);
    name->setBuddy(editor);
    name->setToolTip(editor->toolTip());
    editor->setAccessibleName(caption);
    editor->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    editor->setMinimumWidth(60);
    form.addRow(name, editor);
}

SettingsForm::SettingsForm(OnEdit onEdit)
    : onEdit_(std::move(onEdit)), form_(formLayout()), complaint_(paragraph({}, "error")) {
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->addLayout(form_);
    layout->addWidget(complaint_);
    complaint_->hide();
}

void SettingsForm::display(const std::vector<Setting>& definitions, const SettingValues& values) {
    if (definitions_ != &definitions) {
        definitions_ = &definitions;
        for (QWidget* editor : std::exchange(editors_, {})) editor->disconnect(this);
        while (form_->rowCount() > 0) form_->removeRow(0);
        for (const Setting& setting : definitions) {
            editors_.push_back(makeEditor(setting));
            editors_.back()->setObjectName(text(setting.name));
            editors_.back()->setToolTip(
                ui::toolTip(text(setting.help + " It is " + setting.allowed() + ".")));
            addFormRow(*form_, caption(setting.name), editors_.back());
        }
    }
    values_ = values;
    complaint_->hide();
    setVisible(!definitions.empty());
    for (size_t place = 0; place < editors_.size(); ++place) {
        const QString shown = text(toText(Settings(definitions, values)[definitions[place].name]));
        if (auto* box = qobject_cast<QCheckBox*>(editors_[place])) box->setChecked(shown == "true");
        if (auto* choice = qobject_cast<QComboBox*>(editors_[place])) choice->setCurrentText(shown);
        if (auto* line = qobject_cast<QLineEdit*>(editors_[place])) line->setText(shown);
    }
}

QWidget* SettingsForm::makeEditor(const Setting& setting) {
    if (setting.kind == Setting::Kind::Flag) {
        auto* box = new QCheckBox;
        connect(box, &QCheckBox::clicked, this,
                [this, &setting](bool on) { submit(setting, on ? "true" : "false"); });
        return box;
    }
    if (setting.kind == Setting::Kind::Word) {
        auto* choice = new QComboBox;
        for (const std::string& word : setting.words) choice->addItem(text(word));
        connect(choice, &QComboBox::textActivated, this,
                [this, &setting](const QString& word) { submit(setting, word); });
        return choice;
    }
    auto* line = new QLineEdit;
    connect(line, &QLineEdit::editingFinished, this,
            [this, &setting, line] { submit(setting, line->text()); });
    return line;
}

void SettingsForm::submit(const Setting& setting, const QString& typed) {
    try {
        const QString plain =
            setting.kind == Setting::Kind::Number ? QString(typed).replace(',', '.') : typed;
        const Value value = setting.parsed(plain.toStdString());
        complaint_->hide();
        if (value != Settings(*definitions_, values_)[setting.name]) onEdit_(setting.name, value);
    } catch (const Error& error) {
        display(*definitions_, SettingValues(values_));  // The form never shows a value that is not in force.
        complaint_->setText(sentence(text(error.what())));
        complaint_->show();
    }
}

}  // namespace espalier::ui
