#include "ui/inspector/choice_form.h"

#include <QComboBox>
#include <QFormLayout>

#include "core/optim/optimizers.h"
#include "core/optim/schedules.h"
#include "ui/common/setting_field.h"
#include "ui/common/widgets.h"

namespace espalier::ui {

ChoiceForm::ChoiceForm(const QString& caption, Of catalogue, const QString& none, OnEdit onEdit)
    : catalogue_(catalogue),
      onEdit_(std::move(onEdit)),
      types_(steadyComboBox()),
      settings_(new SettingsForm([this](const std::string& name, const Value& value) {
          Choice changed = *choice_;
          changed.settings[name] = value;
          onEdit_(changed, settings_->mergeKey());
      })) {
    if (!none.isEmpty()) types_->addItem(none, QString());
    const auto offer = [this](const auto& definitions) {
        for (const auto& definition : definitions) {
            types_->addItem(text(definition.type), text(definition.type));
            types_->setItemData(types_->count() - 1, ui::toolTip(text(definition.help)), Qt::ToolTipRole);
        }
    };
    catalogue == Of::Optimizer ? offer(optimizerCatalogue()) : offer(scheduleCatalogue());
    QFormLayout* form = formLayout();
    addFormRow(*form, caption, types_);
    form->addRow(settings_);
    setLayout(form);
    connect(types_, &QComboBox::activated, this, [this] {
        const std::string type = types_->currentData().toString().toStdString();
        if (type != choice_.value_or(Choice()).type)
            onEdit_(type.empty() ? std::nullopt : std::optional(Choice{type}), 0);
    });
}

void ChoiceForm::display(const std::optional<Choice>& choice) {
    choice_ = choice;
    types_->setCurrentIndex(choice ? types_->findData(text(choice->type)) : 0);
    if (!choice) {
        settings_->display({}, {});
        return;
    }
    settings_->display(catalogue_ == Of::Optimizer ? optimizerDefinition(choice->type).settings
                                                   : scheduleDefinition(choice->type).settings,
                       choice->settings);
}

}  // namespace espalier::ui
