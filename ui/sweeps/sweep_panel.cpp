#include "ui/sweeps/sweep_panel.h"

#include <QComboBox>
#include <QGridLayout>
#include <QLineEdit>
#include <QToolButton>

#include "core/project/format/sweep_text.h"
#include "ui/common/setting_field.h"
#include "ui/common/settings_form.h"
#include "ui/common/widgets.h"

namespace espalier::ui {

SweepPanel::SweepPanel(Document& document)
    : document_(document),
      list_(new QVBoxLayout),
      adder_(steadyComboBox()),
      complaint_(paragraph({}, "error")),
      search_(new SettingsForm([this](const std::string& name, const Value& value) {
          document_.edit(
              tr("set the sweep's %1").arg(text(name)),
              [&](Project& project) { project.sweep.settings[name] = value; }, search_->mergeKey());
      })) {
    adder_->setAccessibleName(tr("Vary a setting"));
    adder_->setPlaceholderText(tr("Add a setting…"));
    adder_->setMaxVisibleItems(20);
    complaint_->hide();
    auto* content = new QVBoxLayout;
    content->addWidget(label(tr("What to vary"), "title"));
    content->addLayout(list_);
    content->addWidget(complaint_);
    content->addWidget(adder_);
    content->addWidget(paragraph(tr("Give a list, as in 16, 32, 64, or a range, as in 0.001 to 0.1.")));
    content->addWidget(label(tr("Search"), "heading"));
    content->addWidget(search_);
    content->addStretch();
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->addWidget(sidePanel(content));
    connect(adder_, &QComboBox::activated, this, &SweepPanel::add);
    connect(&document, &Document::changed, this, [this] {
        if (isVisible()) refresh();
    });
}

void SweepPanel::showEvent(QShowEvent* /*event*/) { refresh(); }

void SweepPanel::refresh() {
    const SweepSpec& sweep = document_.project().sweep;
    Names keys(sweep.varied.size());
    std::ranges::transform(sweep.varied, keys.begin(), &Varied::key);
    if (keys != keys_) makeRows(keys);
    for (size_t index = 0; index < keys.size(); ++index)
        fields_[index]->setText(text(toText(sweep.varied[index])));
    variables_ = variablesOf(document_.project());
    adder_->clear();
    for (int index = 0; index < std::ssize(variables_); ++index) {
        if (std::ranges::count(keys, variables_[index].key) == 0)
            adder_->addItem(keyCaption(variables_[index].key), index);
    }
    complaint_->hide();
    std::vector<Setting> settings = sweepSettings();
    const bool isGrid = sweep.options().word("search") == "grid";
    std::erase_if(settings, [&](const Setting& setting) {
        return isGrid ? setting.name == "trials" || setting.name == "seed" : setting.name == "points";
    });
    search_->display(settings, sweep.settings);
}

void SweepPanel::makeRows(const Names& keys) {
    keys_ = keys;
    for (QLineEdit* field : std::exchange(fields_, {})) field->disconnect(this);
    if (rows_ != nullptr) discard(rows_);
    rows_ = new QWidget;
    auto* grid = new QGridLayout(rows_);
    grid->setContentsMargins(0, 0, 0, 0);
    grid->setSpacing(4);
    for (int index = 0; index < std::ssize(keys); ++index) {
        const QString name = keyCaption(keys[index]);
        QLabel* title = label(name, "muted");
        title->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
        QLineEdit* field = fields_.emplace_back(new QLineEdit);
        field->setAccessibleName(tr("Values of %1").arg(name));
        auto* remove = new QToolButton;
        remove->setText("✕");
        remove->setProperty("quiet", true);
        remove->setAccessibleName(tr("Stop varying %1").arg(name));
        remove->setToolTip(tr("Stop varying it"));
        grid->addWidget(title, 2 * index, 0, 1, 2);
        grid->addWidget(field, 2 * index + 1, 0);
        grid->addWidget(remove, 2 * index + 1, 1);
        connect(field, &QLineEdit::editingFinished, this,
                [this, field, index] { retype(index, field->text()); });
        connect(remove, &QToolButton::clicked, this, [this, name, index] {
            document_.edit(tr("stop varying %1").arg(name), [&](Project& project) {
                project.sweep.varied.erase(project.sweep.varied.begin() + index);
            });
        });
    }
    list_->addWidget(rows_);
    rows_->setVisible(!keys.empty());
}

void SweepPanel::add(int choice) {
    const Variable variable = variables_[adder_->itemData(choice).toInt()];
    document_.edit(tr("vary %1").arg(keyCaption(variable.key)),
                   [&](Project& project) { project.sweep.varied.push_back(suggestedFor(variable)); });
    fields_.back()->setFocus();
    fields_.back()->selectAll();
}

void SweepPanel::retype(size_t index, const QString& typed) {
    const std::vector<Varied>& all = document_.project().sweep.varied;
    if (index >= all.size() || typed == text(toText(all[index]))) return;
    try {
        const auto variable = std::ranges::find(variables_, all[index].key, &Variable::key);
        if (variable == variables_.end())
            throw Error("the project has no such setting now. Stop varying it.");
        const Varied varied = parseVaried(variable->key, variable->setting, typed.toStdString());
        document_.edit(tr("vary %1").arg(keyCaption(varied.key)),
                       [&](Project& project) { project.sweep.varied[index] = varied; });
    } catch (const Error& error) {
        refresh();
        complaint_->setText(sentence(text(error.what())));
        complaint_->show();
    }
}

}  // namespace espalier::ui
