#include "ui/sweeps/sweep_panel.h"

#include <QComboBox>
#include <QGridLayout>
#include <QLineEdit>
#include <QToolButton>

#include "core/project/sweep_text.h"
#include "ui/common/setting_field.h"
#include "ui/common/settings_form.h"
#include "ui/common/widgets.h"

namespace espalier::ui {

QString variableCaption(std::string_view key) {
    QStringList parts = text(key).split('.').mid(1);
    if (parts.empty()) return text(key);
    if (key.starts_with("blocks.") && parts.size() > 2) parts.removeAt(1);
    parts.back() = caption(parts.back().toStdString());
    return parts.join(" ▸ ");
}

SweepPanel::SweepPanel(Document& document)
    : document_(document),
      list_(new QVBoxLayout),
      adder_(steadyComboBox()),
      complaint_(paragraph({}, "error")),
      search_(new SettingsForm([this](const std::string& name, const Value& value) {
          document_.edit(
              tr("set the sweep's %1").arg(text(name)),
              [&](Project& project) { project.sweep.settings[name] = value; }, search_->gesture());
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
    for (size_t place = 0; place < keys.size(); ++place)
        fields_[place]->setText(text(toText(sweep.varied[place])));
    variables_ = variablesOf(document_.project());
    adder_->clear();
    for (int place = 0; place < std::ssize(variables_); ++place) {
        if (std::ranges::count(keys, variables_[place].key) == 0)
            adder_->addItem(variableCaption(variables_[place].key), place);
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
    for (int place = 0; place < std::ssize(keys); ++place) {
        const QString name = variableCaption(keys[place]);
        QLabel* title = label(name, "muted");
        title->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
        QLineEdit* field = fields_.emplace_back(new QLineEdit);
        field->setAccessibleName(tr("Values of %1").arg(name));
        auto* remove = new QToolButton;
        remove->setText("✕");
        remove->setProperty("quiet", true);
        remove->setAccessibleName(tr("Stop varying %1").arg(name));
        remove->setToolTip(tr("Stop varying it"));
        grid->addWidget(title, 2 * place, 0, 1, 2);
        grid->addWidget(field, 2 * place + 1, 0);
        grid->addWidget(remove, 2 * place + 1, 1);
        connect(field, &QLineEdit::editingFinished, this,
                [this, field, place] { retype(place, field->text()); });
        connect(remove, &QToolButton::clicked, this, [this, name, place] {
            document_.edit(tr("stop varying %1").arg(name), [&](Project& project) {
                project.sweep.varied.erase(project.sweep.varied.begin() + place);
            });
        });
    }
    list_->addWidget(rows_);
    rows_->setVisible(!keys.empty());
}

void SweepPanel::add(int choice) {
    const Variable variable = variables_[adder_->itemData(choice).toInt()];
    document_.edit(tr("vary %1").arg(variableCaption(variable.key)),
                   [&](Project& project) { project.sweep.varied.push_back(suggestedFor(variable)); });
    fields_.back()->setFocus();
    fields_.back()->selectAll();
}

void SweepPanel::retype(size_t place, const QString& typed) {
    const std::vector<Varied>& all = document_.project().sweep.varied;
    if (place >= all.size() || typed == text(toText(all[place]))) return;
    try {
        const auto variable = std::ranges::find(variables_, all[place].key, &Variable::key);
        if (variable == variables_.end())
            throw Error("the project has no such setting now. Stop varying it.");
        const Varied varied = parseVaried(variable->key, variable->setting, typed.toStdString());
        document_.edit(tr("vary %1").arg(variableCaption(varied.key)),
                       [&](Project& project) { project.sweep.varied[place] = varied; });
    } catch (const Error& error) {
        refresh();
        complaint_->setText(sentence(text(error.what())));
        complaint_->show();
    }
}

}  // namespace espalier::ui
