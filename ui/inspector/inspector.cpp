#include "ui/inspector/inspector.h"

#include <QFormLayout>
#include <QLineEdit>
#include <QPushButton>

#include "core/base/text.h"
#include "core/project/edits/grouping.h"
#include "core/project/edits/settings.h"
#include "ui/common/widgets.h"

namespace espalier::ui {
namespace {

QWidget* keyGuide(const NetworkActions& actions) {
    auto* guide = new QWidget;
    auto* grid = new QGridLayout(guide);
    grid->setContentsMargins(0, 4, 0, 0);
    grid->setColumnStretch(0, 1);
    const auto add = [&](const QString& what, const QString& keys) {
        const int row = grid->rowCount();
        grid->addWidget(label(what, "muted"), row, 0);
        grid->addWidget(label(keys, "key"), row, 1, Qt::AlignRight);
    };
    for (const QAction* action : {actions.add, actions.settings, actions.wire, actions.bypass, actions.group,
                                  actions.find, actions.fix, actions.arrange, actions.fit})
        add(action->iconText(), action->shortcut().toString(QKeySequence::NativeText));
    add(QObject::tr("Zoom"), QObject::tr("Ctrl+wheel"));
    add(QObject::tr("Pan"), QObject::tr("Space+drag"));
    return guide;
}

Value valueOf(const Editor& editor, const DrawnLayer& node, const std::string& setting) {
    const Layer& holder = holderOf(editor.diagram(), *node.layer, setting);
    if (!holder.links.contains(setting)) return Settings(node.definition->settings, holder.settings)[setting];
    return valueInForce(editor.document().project(), editor.definitions(), editor.pathTo(holder.name),
                        setting);
}

}  // namespace

Inspector::Inspector(Editor& editor, const NetworkActions& actions)
    : editor_(editor),
      title_(paragraph({}, "title")),
      help_(paragraph()),
      nameComplaint_(paragraph({}, "error")),
      facts_(paragraph()),
      nameRow_(new QWidget),
      keys_(keyGuide(actions)),
      name_(new QLineEdit),
      settings_(new SettingsForm(
          [this](const std::string& setting, const Value& value) { setValue(setting, value); })),
      optimizer_(new ChoiceForm(tr("Optimiser"), ChoiceForm::Of::Optimizer, tr("the project's"),
                                [this](const std::optional<Choice>& choice, quint64 mergeKey) {
                                    setOptimizer(choice, mergeKey);
                                })) {
    QFormLayout* nameForm = formLayout();
    addFormRow(*nameForm, tr("Name"), name_);
    nameRow_->setLayout(nameForm);
    auto* content = new QVBoxLayout;
    for (QWidget* part : std::array<QWidget*, 8>{title_, help_, nameRow_, nameComplaint_, settings_,
                                                 optimizer_, facts_, keys_})
        content->addWidget(part);
    addButtons(*content, actions);
    content->addStretch();
    QFrame* panel = sidePanel(content);
    panel->setMaximumWidth(QWIDGETSIZE_MAX);
    content->setSpacing(6);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->addWidget(panel);

    connect(name_, &QLineEdit::editingFinished, this, &Inspector::rename);
    connect(settings_, &SettingsForm::linkToggled, this,
            [this](const QString& setting, bool on) { setLinked(setting.toStdString(), on); });
    connect(&editor, &Editor::changed, this, &Inspector::refresh);
    connect(&editor, &Editor::selectionChanged, this, &Inspector::refresh);
    refresh();
}

void Inspector::addButtons(QVBoxLayout& content, const NetworkActions& actions) {
    for (QAction* action : {actions.open, actions.keep, actions.unshare}) {
        QPushButton* push = button(action->iconText());
        push->setVisible(action->isEnabled());
        connect(push, &QPushButton::clicked, action, &QAction::trigger);
        connect(action, &QAction::enabledChanged, push, &QWidget::setVisible);
        content.addWidget(push);
    }
}

void Inspector::focusSettings() {
    settings_->isVisible() ? settings_->focusFirst() : name_->setFocus(Qt::TabFocusReason);
}

void Inspector::refresh() {
    std::vector<const DrawnLayer*> nodes;
    for (const std::string& name : editor_.selection()) nodes.push_back(editor_.drawing().find(name));
    const Block* block = editor_.block();
    nameComplaint_->hide();
    nameRow_->setVisible(nodes.size() == 1 || (nodes.empty() && block != nullptr));
    keys_->setVisible(nodes.empty() && block == nullptr);
    facts_->setText(nodes.size() == 1 ? factsOf(*nodes.front()) : QString());
    facts_->setVisible(!facts_->text().isEmpty());
    const auto learns = [](const DrawnLayer* node) {
        return node->definition->hasParameters && node->layer->share.empty();
    };
    optimizer_->setVisible(!nodes.empty() && std::ranges::all_of(nodes, learns) &&
                           std::ranges::all_of(nodes, [&](const DrawnLayer* node) {
                               return node->layer->optimizer == nodes.front()->layer->optimizer;
                           }));
    if (!nodes.empty()) {
        showLayers(nodes);
    } else if (block != nullptr) {
        title_->setText(tr("Block"));
        help_->setText(tr("Its settings, with their defaults. To add one, select a layer and press the link "
                          "beside a value."));
        name_->setText(text(editor_.blockName()));
        std::vector<Setting> own = editor_.definitions().ofBlock(editor_.blockName()).settings;
        own.resize(block->defaults.size());
        settings_->display(own, block->defaults);
    } else {
        title_->setText(tr("Nothing selected"));
        help_->setText(
            tr("Select a layer to edit it. Drag from the dot under a layer to wire it to another."));
        settings_->display({}, {});
    }
}

void Inspector::showLayers(const std::vector<const DrawnLayer*>& nodes) {
    const DrawnLayer& first = *nodes.front();
    title_->setText(nodes.size() == 1 ? text(first.layer->kind())
                                      : text(counted(std::ssize(nodes), "layer")));
    help_->setText(nodes.size() == 1 ? text(first.definition->help)
                                     : tr("A setting is changed in each of them that has it."));
    name_->setText(text(first.layer->name));
    optimizer_->display(first.layer->optimizer);
    showSettings(nodes);
}

void Inspector::showSettings(const std::vector<const DrawnLayer*>& nodes) {
    std::vector<Setting> definitions;
    SettingValues values;
    SettingMarks marks;
    if (editor_.block() != nullptr) marks.linked.emplace();
    for (const DrawnLayer* node : nodes) {
        for (const Setting& setting : node->definition->settings) {
            const Value value = valueOf(editor_, *node, setting.name);
            const auto [known, isNew] = values.try_emplace(setting.name, value);
            if (isNew) definitions.push_back(setting);
            if (known->second != value) marks.mixed.insert(setting.name);
            if (!marks.linked) continue;
            const bool follows =
                holderOf(editor_.diagram(), *node->layer, setting.name).links.contains(setting.name);
            if (follows && isNew) marks.linked->insert(setting.name);
            if (!follows) marks.linked->erase(setting.name);
        }
    }
    if (const LoweredLayer* lowered = nodes.front()->lowered;
        nodes.size() == 1 && lowered != nullptr && lowered->output && lowered->output.rank() > 1)
        marks.found = {{"units", lowered->output.shape().back()}, {"filters", lowered->output.shape()[1]}};
    settings_->display(definitions, values, marks);
}

QString Inspector::factsOf(const DrawnLayer& node) const {
    QStringList lines;
    if (node.layer->from.size() > 1)
        lines << tr("It reads %1, in that order.").arg(text(listed(node.layer->from)));
    if (!node.layer->share.empty())
        lines << tr("It uses the weights and settings of %1.").arg(text(inQuotes(node.layer->share)));
    if (!node.shape().isEmpty()) lines << tr("Its output is %1.").arg(node.shape());
    if (node.lowered != nullptr && node.lowered->parameters > 0)
        lines << tr("It has %1.").arg(text(counted(node.lowered->parameters, "parameter")));
    if (!node.layer->links.empty())
        lines << tr("Linked values are those of %1; each use has its own.")
                     .arg(text(inQuotes(editor_.path().back())));
    return lines.join(' ');
}

void Inspector::setValue(const std::string& setting, const Value& value) {
    const auto set = [&](const Scope& scope) {
        if (editor_.selection().empty()) scope.project.blocks.at(scope.block).defaults[setting] = value;
        for (const std::string& name : editor_.selection()) {
            if (findSetting(editor_.drawing().find(name)->definition->settings, setting) != nullptr)
                setValueInForce(scope.project, editor_.pathTo(name), setting, value);
        }
    };
    editor_.apply(tr("set %1").arg(caption(setting).toLower()), set, settings_->mergeKey());
}

void Inspector::setLinked(const std::string& setting, bool linked) {
    editor_.edit((linked ? tr("link %1") : tr("unlink %1")).arg(text(setting)), [&](const Scope& scope) {
        for (const std::string& name : editor_.selection()) {
            const DrawnLayer& node = *editor_.drawing().find(name);
            if (findSetting(node.definition->settings, setting) == nullptr) continue;
            linked ? linkSetting(scope, name, setting)
                   : setSetting(scope, name, setting, valueOf(editor_, node, setting));
        }
    });
}

void Inspector::setOptimizer(const std::optional<Choice>& choice, Document::MergeKey mergeKey) {
    editor_.apply(
        tr("set a layer's optimiser"),
        [&](const Scope& scope) {
            for (const std::string& name : editor_.selection()) scope.layer(name).optimizer = choice;
        },
        mergeKey);
}

void Inspector::rename() {
    if (!name_->isModified()) return;
    const bool ofBlock = editor_.selection().empty();
    const std::string oldName = ofBlock ? editor_.blockName() : editor_.cursor();
    const std::string name = name_->text().trimmed().toStdString();
    name_->setText(text(oldName));
    try {
        editor_.apply(tr("rename %1").arg(text(oldName)), [&](const Scope& scope) {
            ofBlock ? renameBlock(scope.project, oldName, name) : renameLayer(scope, oldName, name);
        });
        if (!ofBlock) editor_.select({name});
    } catch (const Error& error) {
        nameComplaint_->setText(sentence(text(error.what())));
        nameComplaint_->show();
    }
}

}  // namespace espalier::ui
