// Edits an optimiser or a schedule: a box for its type, and under it that type's settings.
#pragma once

#include "ui/common/settings_form.h"

class QComboBox;

namespace espalier::ui {

class ChoiceForm : public QWidget {
    Q_OBJECT
public:
    enum class Of { Optimizer, Schedule };
    using OnEdit = std::function<void(const std::optional<Choice>& choice, quint64 mergeKey)>;

    /// With `none`, the box also offers no choice, under those words.
    ChoiceForm(const QString& caption, Of catalogue, const QString& none, OnEdit onEdit);

    void display(const std::optional<Choice>& choice);

private:
    Of catalogue_;
    OnEdit onEdit_;
    std::optional<Choice> choice_;
    QComboBox* types_;
    SettingsForm* settings_;
};

}  // namespace espalier::ui
