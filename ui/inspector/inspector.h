// Edits the selected layers with a form made from their definitions or, with none selected, the open block.
#pragma once

#include "ui/canvas/editor.h"
#include "ui/common/actions.h"
#include "ui/inspector/choice_form.h"

class QCheckBox;
class QLineEdit;
class QVBoxLayout;

namespace espalier::ui {

class Inspector : public QWidget {
    Q_OBJECT
public:
    Inspector(Editor& editor, const NetworkActions& actions);

    void focusSettings();

private:
    void addButtons(QVBoxLayout& content, const NetworkActions& actions);
    void refresh();
    void showLayers(const std::vector<const DrawnLayer*>& nodes);
    void showSettings(const std::vector<const DrawnLayer*>& nodes);
    QString factsOf(const DrawnLayer& node) const;

    void rename();
    void setValue(const std::string& setting, const Value& value);
    void setLinked(const std::string& setting, bool linked);
    void setOptimizer(const std::optional<Choice>& choice, Document::MergeKey mergeKey);

    Editor& editor_;
    QLabel *title_, *help_, *nameComplaint_, *facts_;
    QWidget *nameRow_, *keys_;
    QLineEdit* name_;
    SettingsForm* settings_;
    ChoiceForm* optimizer_;
};

}  // namespace espalier::ui
