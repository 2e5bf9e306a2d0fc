// The few questions that need a dialog.
#pragma once

#include <QFileDialog>
#include <QMessageBox>

#include "ui/document/document.h"

namespace espalier::ui {

/// Cancel is always offered too.
QMessageBox::StandardButton ask(QWidget& window, const QString& question,
                                QMessageBox::StandardButtons buttons);

void tell(QWidget& window, const QString& message);

/// Cancel, and a button that accepts the dialog. `aside` stands on their left.
QLayout* answerRow(QDialog& dialog, const QString& accept, QWidget* aside = nullptr);

/// Empty if the user cancels.
Path askForExisting(QWidget& window, const QString& title, QFileDialog::FileMode mode,
                    const QString& filter = {});
/// For a file that is made from the document, and named after it and `suffix`. Throws for one that must not
/// be replaced.
Path askToWrite(QWidget& window, const Document& document, const QString& title, const QString& kind,
                const std::string& ending, const QString& suffix = {});

}  // namespace espalier::ui
