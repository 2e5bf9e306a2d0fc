// Edits the selected layer, with a form made from its definition.
#pragma once

#include "ui/common/settings_form.h"
#include "ui/document/document.h"

class QLineEdit;

namespace espalier::ui {

class Inspector : public QWidget {
    Q_OBJECT
public:
    explicit Inspector(Document& document);

    /// With no name, it describes the whole network.
    void inspect(const std::string& layer);

signals:
    void renamed(const QString& name);

private:
    void refresh();
    void rename();

    Document& document_;
    std::string layer_;
    QLabel *title_, *help_, *nameComplaint_, *facts_;
    QWidget* nameRow_;
    QLineEdit* name_;
    SettingsForm* settings_;
};

}  // namespace espalier::ui
