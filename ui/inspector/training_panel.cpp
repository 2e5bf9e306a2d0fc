#include "ui/inspector/training_panel.h"

#include <QComboBox>
#include <QFormLayout>

#include "core/layers/wording.h"
#include "core/optim/optimizers.h"
#include "core/optim/schedules.h"
#include "ui/common/settings_form.h"
#include "ui/common/widgets.h"

namespace espalier::ui {
namespace {

/// A box for the type, and under it that type's settings.
template <class Definition>
void addChoice(QVBoxLayout& layout, Document& document, const QString& title, Choice Training::* member,
               const std::vector<Definition>& catalogue) {
    auto* types = new QComboBox;
    for (const Definition& definition : catalogue) {
        types->addItem(text(definition.type));
        types->setItemData(types->count() - 1, toolTip(text(definition.help)), Qt::ToolTipRole);
    }
    auto* settings = new SettingsForm([&document, member](const std::string& name, const Value& value) {
        document.edit(QObject::tr("set %1").arg(text(name)),
                      [&](Project& project) { (project.training.*member).settings[name] = value; });
    });
    QFormLayout* form = formLayout();
    addFormRow(*form, title, types);
    form->addRow(settings);
    layout.addSpacing(8);
    layout.addLayout(form);

    QObject::connect(types, &QComboBox::textActivated, types, [&document, member](const QString& type) {
        document.edit(QObject::tr("use %1").arg(type), [&](Project& project) {
            if ((project.training.*member).type != type.toStdString())
                project.training.*member = {type.toStdString()};
        });
    });
    QObject::connect(&document, &Document::changed, types, [&document, &catalogue, member, types, settings] {
        const Choice& choice = document.project().training.*member;
        types->setCurrentText(text(choice.type));
        settings->display(findType(catalogue, choice.type, "type").settings, choice.settings);
    });
}

}  // namespace

TrainingPanel::TrainingPanel(Document& document) {
    auto* general = new SettingsForm([&document](const std::string& name, const Value& value) {
        document.edit(tr("set %1").arg(text(name)),
                      [&](Project& project) { project.training.settings[name] = value; });
    });
    connect(&document, &Document::changed, this, [&document, general] {
        general->display(trainingSettings(), document.project().training.settings);
    });

    auto* content = new QVBoxLayout;
    content->addWidget(label(tr("Settings for the next run"), "heading"));
    content->addWidget(general);
    addChoice(*content, document, tr("Optimiser"), &Training::optimizer, optimizerCatalogue());
    addChoice(*content, document, tr("Schedule"), &Training::schedule, scheduleCatalogue());
    content->addStretch();
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->addWidget(sidePanel(content));
}

}  // namespace espalier::ui
