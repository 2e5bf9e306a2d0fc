// The Data place: how the data was understood, and the choices that change that.
#pragma once

#include "ui/common/settings_form.h"
#include "ui/common/widgets.h"
#include "ui/document/document.h"

class QComboBox;
class QListWidget;
class QTableWidget;

namespace espalier::ui {

class DataView : public QWidget {
    Q_OBJECT
public:
    explicit DataView(Document& document);

private:
    QWidget* makePanel();
    void refresh();
    void showColumns();
    void showColumnChoices();
    std::string selectedColumn() const;
    void change(const std::string& what, const std::function<void(DataSpec&)>& change);

    Document& document_;
    QLabel *title_, *subtitle_, *pictures_, *columnTitle_;
    std::array<Figure*, 4> counts_;
    QTableWidget* columns_;
    QListWidget* problems_;
    QWidget* targetRow_;
    QComboBox* target_;
    SettingsForm *reading_, *split_, *column_;
};

}  // namespace espalier::ui
