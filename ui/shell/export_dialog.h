// Before an export: its format and options, the names that it will hold, and how to load it.
#pragma once

#include <QDialog>

#include "core/exchange/export.h"

class QCheckBox;
class QComboBox;
class QFormLayout;
class QLabel;
class QLineEdit;
class QListWidget;
class QPlainTextEdit;

namespace espalier::ui {

class ExportDialog : public QDialog {
    Q_OBJECT
public:
    /// `model` needs no weights. `stem` is the name that the file is likely to get.
    ExportDialog(QWidget& window, Model model, const QString& stem);

    const ExportFormat& format() const;
    /// With no model yet. Throws for a field that makes no sense.
    ExportRequest request() const;

    void accept() override;

private:
    void refresh();

    Model model_;
    QString stem_;
    QFormLayout* form_;
    QListWidget* format_;
    QComboBox* precision_;
    QLineEdit* batch_;
    QCheckBox* int8_;
    QLineEdit* floats_;
    QPlainTextEdit *metadata_, *usage_;
    QLabel* fault_;
};

}  // namespace espalier::ui
