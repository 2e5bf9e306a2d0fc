#include "ui/document/dialogs.h"

#include <QHBoxLayout>
#include <QPushButton>

#include "core/data/io/files.h"
#include "core/train/run_folder.h"
#include "ui/common/user_folders.h"
#include "ui/common/widgets.h"

namespace espalier::ui {

QMessageBox::StandardButton ask(QWidget& window, const QString& question,
                                QMessageBox::StandardButtons buttons) {
    QMessageBox box(QMessageBox::NoIcon, "Espalier", question, buttons | QMessageBox::Cancel, &window);
    box.setTextFormat(Qt::PlainText);
    return static_cast<QMessageBox::StandardButton>(box.exec());
}

void tell(QWidget& window, const QString& message) {
    QMessageBox box(QMessageBox::NoIcon, "Espalier", message, QMessageBox::Ok, &window);
    box.setTextFormat(Qt::PlainText);
    box.exec();
}

QLayout* answerRow(QDialog& dialog, const QString& accept, QWidget* aside) {
    QPushButton *cancel = button(QObject::tr("Cancel")), *go = button(accept);
    go->setProperty("primary", true);
    go->setDefault(true);
    QObject::connect(cancel, &QPushButton::clicked, &dialog, &QDialog::reject);
    QObject::connect(go, &QPushButton::clicked, &dialog, &QDialog::accept);
    auto* row = new QHBoxLayout;
    aside != nullptr ? row->addWidget(aside, 1) : row->addStretch();
    row->addWidget(cancel);
    row->addWidget(go);
    return row;
}

Path askForExisting(QWidget& window, const QString& title, QFileDialog::FileMode mode,
                    const QString& filter) {
    QFileDialog dialog(&window, title, {}, filter);
    dialog.setFileMode(mode);
    return dialog.exec() == QDialog::Accepted ? toPath(dialog.selectedFiles().front()) : Path();
}

Path askToWrite(QWidget& window, const Document& document, const QString& title, const QString& kind,
                const std::string& ending, const QString& suffix) {
    const Path folder = homeOf(document.file());
    QDir().mkpath(pathText(folder));
    QFileDialog dialog(&window, title, pathText(folder), QString("%1 (*%2)").arg(kind, text(ending)));
    dialog.setAcceptMode(QFileDialog::AcceptSave);
    dialog.setDefaultSuffix(text(ending));
    dialog.selectFile(document.name() + suffix + text(ending));
    if (dialog.exec() != QDialog::Accepted) return {};
    Path path = toPath(dialog.selectedFiles().front());
    const bool confirmed = endingOf(path) == ending;  // The dialog asked only about the name as it was typed.
    if (!confirmed) path += ending;
    if (!confirmed && std::filesystem::exists(path))
        throw Error("{} exists already. Choose it by its full name to replace it.", named(path));
    checkOutput(path, true, document.project().data);
    return path;
}

}  // namespace espalier::ui
