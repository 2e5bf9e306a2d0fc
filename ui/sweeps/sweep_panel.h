// The side panel in which settings are marked to be varied, and the search is chosen.
#pragma once

#include <QWidget>

#include "core/sweep/trials.h"
#include "ui/document/document.h"

class QComboBox;
class QLabel;
class QLineEdit;
class QVBoxLayout;

namespace espalier::ui {

class SettingsForm;

class SweepPanel : public QWidget {
    Q_OBJECT
public:
    explicit SweepPanel(Document& document);

protected:
    void showEvent(QShowEvent* event) override;

private:
    void refresh();
    void makeRows(const Names& keys);
    void add(int choice);
    void retype(size_t index, const QString& typed);

    Document& document_;
    std::vector<Variable> variables_;
    Names keys_;
    std::vector<QLineEdit*> fields_;
    QVBoxLayout* list_;
    QWidget* rows_ = nullptr;
    QComboBox* adder_;
    QLabel* complaint_;
    SettingsForm* search_;
};

}  // namespace espalier::ui
