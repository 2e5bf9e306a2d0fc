// The choices that change how data is read, labelled, split and varied.
#pragma once

#include "ui/common/settings_form.h"
#include "ui/document/document.h"

class QCheckBox;
class QComboBox;
class QLineEdit;
class QPushButton;
class QVBoxLayout;

namespace espalier::ui {

class DataPanel : public QWidget {
    Q_OBJECT
public:
    explicit DataPanel(Document& document);

    void refresh();
    /// Empty for none.
    void showColumn(const std::string& name);

private:
    using Change = std::function<void(DataSpec&, const std::string& chosen)>;

    QWidget* addSection(const QString& heading);
    QComboBox* addChoice(QWidget& section, const QString& caption, const Change& change);
    SettingsForm* addSettings(QWidget& section,
                              const std::function<void(DataSpec&, const std::string&, const Value&)>& change);
    QLineEdit* addMissingCells(QWidget& section,
                               const std::function<void(DataSpec&, const std::optional<Names>&)>& change);
    void showEncodings();
    void addRecordingChoice(QWidget& section);
    void showRecordingChoice();
    void addTestFile(QWidget& section);
    void addColumnSection();
    void addReadingSection();
    void addLabelSection();
    void showMerge();
    void change(const QString& what, const std::function<void(DataSpec&)>& change);

    Document& document_;
    QVBoxLayout* content_;
    std::string columnName_;

    QWidget *columnSection_, *labelSection_, *augmentSection_;
    QLabel* columnTitle_;
    QCheckBox* isTarget_;
    QPushButton* testFile_;
    QLineEdit *missing_, *missingInColumn_;
    QComboBox *encoding_, *sheet_, *input_, *target_, *label_, *mergedInto_, *group_, *recording_;
    SettingsForm *column_, *reading_, *split_, *augment_;
};

}  // namespace espalier::ui
