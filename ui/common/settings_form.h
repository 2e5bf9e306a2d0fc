// A form made from the definitions of some settings.
#pragma once

#include <QWidget>

#include "core/layers/setting.h"

class QFormLayout;
class QLabel;

namespace espalier::ui {

/// Lays a form's rows out as all forms in the window are.
QFormLayout* formLayout();
void addFormRow(QFormLayout& form, const QString& caption, QWidget* editor);

class SettingsForm : public QWidget {
    Q_OBJECT
public:
    using OnEdit = std::function<void(const std::string& name, const Value& value)>;

    /// `onEdit` is called with each allowed value that differs from the one shown.
    explicit SettingsForm(OnEdit onEdit);

    /// The definitions must outlive the form. Editors are kept while they stay the same.
    void display(const std::vector<Setting>& definitions, const SettingValues& values);

private:
    QWidget* makeEditor(const Setting& setting);
    void submit(const Setting& setting, const QString& typed);

    OnEdit onEdit_;
    const std::vector<Setting>* definitions_ = nullptr;
    SettingValues values_;
    QFormLayout* form_;
    QLabel* complaint_;
    std::vector<QWidget*> editors_;
};

}  // namespace espalier::ui
