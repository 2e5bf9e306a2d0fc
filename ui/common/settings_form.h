// A form made from the definitions of some settings.
#pragma once

#include <QWidget>
#include <set>

#include "core/base/setting.h"

class QFormLayout;
class QLabel;
class QToolButton;

namespace espalier::ui {

class SettingField;

/// Lays a form's rows out as all forms in the window are.
QFormLayout* formLayout();
void addFormRow(QFormLayout& form, const QString& caption, QWidget* editor);

/// By the names of settings.
struct SettingMarks {
    /// Those whose values differ among the things that are edited together.
    std::set<std::string> mixed;
    /// If given, each row has a button that is on for these.
    std::optional<std::set<std::string>> linked;
    /// What those that are "auto" have come to.
    SettingValues found;
};

class SettingsForm : public QWidget {
    Q_OBJECT
public:
    using OnEdit = std::function<void(const std::string& name, const Value& value)>;

    /// `onEdit` is called with each allowed value that differs from the one shown. An Error from it is shown.
    explicit SettingsForm(OnEdit onEdit);

    /// Editors are kept while the definitions stay the same.
    void display(const std::vector<Setting>& definitions, const SettingValues& values,
                 const SettingMarks& marks = {});
    /// For Document::edit(), during a call of `onEdit`.
    quint64 mergeKey() const { return mergeKey_; }
    void focusFirst();

signals:
    void linkToggled(const QString& name, bool on);

private:
    struct Row {
        SettingField* field;
        QToolButton* link;
    };

    void makeRows();
    void showValues();
    void submit(size_t index, const QString& typed);

    OnEdit onEdit_;
    std::vector<Setting> definitions_;
    SettingValues values_;
    SettingMarks marks_;
    QWidget* sheet_ = nullptr;
    QLabel* complaint_;
    std::vector<Row> rows_;
    quint64 mergeKey_ = 0;
};

}  // namespace espalier::ui
