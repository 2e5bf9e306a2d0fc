#include "ui/inspector/inspector.h"

#include <QFormLayout>
#include <QLineEdit>

#include "core/layers/catalogue.h"
#include "core/layers/wording.h"
#include "core/project/edits.h"
#include "ui/canvas/node_item.h"
#include "ui/common/widgets.h"

namespace espalier::ui {

Inspector::Inspector(Document& document)
    : document_(document),
      title_(paragraph({}, "title")),
      help_(paragraph()),
      nameComplaint_(paragraph({}, "error")),
      facts_(paragraph({}, "body")),
      nameRow_(new QWidget),
      name_(new QLineEdit),
      settings_(new SettingsForm([this](const std::string& setting, const Value& value) {
          document_.edit(tr("set %1 of %2").arg(text(setting), text(layer_)), [&](Project& project) {
              // Layers that share parameters share their settings too.
              const Layer& layer = layerNamed(project, layer_);
              const bool inherits = project.find(layer.share) != nullptr && !layer.settings.contains(setting);
              layerNamed(project, inherits ? layer.share : layer_).settings[setting] = value;
          });
      })) {
    QFormLayout* nameForm = formLayout();
    addFormRow(*nameForm, tr("Name"), name_);
    nameRow_->setLayout(nameForm);
    auto* content = new QVBoxLayout;
    for (QWidget* part :
         std::initializer_list<QWidget*>{title_, help_, nameRow_, nameComplaint_, settings_, facts_}) {
        content->addWidget(part);
    }
    content->addStretch();
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->addWidget(sidePanel(content));

    connect(name_, &QLineEdit::editingFinished, this, &Inspector::rename);
    connect(&document, &Document::changed, this, &Inspector::refresh);
    refresh();
}

void Inspector::inspect(const std::string& layer) {
    layer_ = layer;
    refresh();
}

void Inspector::refresh() {
    const Project& project = document_.project();
    const LoweredNetwork* network = document_.network();
    const Layer* layer = project.find(layer_);
    nameComplaint_->hide();
    facts_->clear();
    if (layer == nullptr) {
        nameRow_->hide();
        settings_->hide();
        int64_t parameters = 0;
        for (size_t place = 0; network != nullptr && place < network->layers.size(); ++place) {
            parameters += network->layers[place].parameters;
        }
        title_->setText(tr("Network"));
        help_->setText(
            text(counted(std::ssize(project.network), "layer") + ", " + counted(parameters, "parameter")));
        facts_->setText(tr(
            "Select a layer to edit it. Double-click a type on the left to add it after that layer, or drag "
            "the type onto the canvas.\n\nDrag from the dot under a layer to wire it to another.\n\n"
            "Delete removes a layer or a wire, Ctrl+wheel zooms, and F fits the view."));
        return;
    }
    const LayerDefinition& definition = layerDefinition(layer->type);
    title_->setText(text(layer->type));
    help_->setText(text(definition.help));
    name_->setText(text(layer->name));
    nameRow_->show();
    SettingValues values = layer->settings;
    if (const Layer* owner = project.find(layer->share); owner != nullptr && owner->type == layer->type) {
        values.insert(owner->settings.begin(), owner->settings.end());
    }
    settings_->display(definition.settings, values);
    if (network == nullptr) return;
    const auto& [output, parameters] = network->layers[layer - project.network.data()];
    if (output && output.rank() > 0) {
        facts_->setText(
            tr("Output %1, with %2.").arg(shapeText(output.shape()), text(counted(parameters, "parameter"))));
    }
}

void Inspector::rename() {
    const QString name = name_->text().trimmed();
    const std::string oldName = layer_;
    if (document_.project().find(oldName) == nullptr || name == text(oldName)) return;
    try {
        document_.edit(tr("rename %1").arg(text(oldName)),
                       [&](Project& project) { renameLayer(project, oldName, name.toStdString()); });
        emit renamed(name);
    } catch (const Error& error) {
        name_->setText(text(oldName));
        nameComplaint_->setText(sentence(text(error.what())));
        nameComplaint_->show();
    }
}

}  // namespace espalier::ui
