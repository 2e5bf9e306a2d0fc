#include "ui/training/run_dialogs.h"

#include <QFormLayout>
#include <QLineEdit>
#include <QPlainTextEdit>

#include "core/base/text.h"
#include "core/data/io/files.h"
#include "core/sweep/results.h"
#include "core/train/folder_lock.h"
#include "ui/common/widgets.h"
#include "ui/document/dialogs.h"

namespace espalier::ui {
namespace {

void requireDeletable(const Path& folder, const Document& document) {
    if (isLocked(folder)) throw Error("{} is being trained. Stop it first.", named(folder));
    if (isSweepFolder(folder.parent_path()) || isSweepFolder(folder.parent_path().parent_path()))
        throw Error("{} is part of a sweep, which needs all its runs.", named(folder));
    const Project& project = document.project();
    for (const Path& needed :
         {project.training.startFrom, project.data.path, project.data.testPath, document.file()}) {
        if (std::ranges::mismatch(folder, needed).in1 == folder.end())
            throw Error("the project needs {}, which is in that run's folder.", named(needed));
    }
}

}  // namespace

void nameRun(QWidget& window, const RunRecord& run, LiveRun& shown) {
    const Path folder = run.folder;  // The list may be read again meanwhile.
    QDialog dialog(&window);
    dialog.setWindowTitle(QObject::tr("Name the Run"));
    dialog.setMinimumWidth(460);
    auto* name = new QLineEdit(text(run.notes.name));
    name->setAccessibleName(QObject::tr("Name of the run"));
    name->setPlaceholderText(pathText(folder.filename()));
    name->setMaxLength(200);
    auto* note = new QPlainTextEdit(text(run.notes.note));
    note->setAccessibleName(QObject::tr("Note"));
    note->setTabChangesFocus(true);
    auto* form = new QFormLayout(&dialog);
    form->addRow(QObject::tr("Name"), name);
    form->addRow(note->accessibleName(), note);
    form->addRow(answerRow(dialog, QObject::tr("Keep")));
    if (dialog.exec() != QDialog::Accepted) return;
    const RunNotes notes{name->text().trimmed().toStdString(),
                         note->toPlainText().trimmed().left(100'000).toStdString(),
                         readNotes(folder).testedStep};
    writeNotes(notes, folder);
    if (folder == shown.folder()) shown.setNotes(notes);
}

void deleteRuns(QWidget& window, const std::vector<Path>& folders, const Document& document, LiveRun& shown) {
    for (const Path& folder : folders) requireDeletable(folder, document);
    const QString what =
        folders.size() == 1 ? shortPath(folders.front()) : text(counted(std::ssize(folders), "run"));
    if (ask(window, QObject::tr("Move %1 to the wastebasket, with the trained weights?").arg(what),
            QMessageBox::Yes) != QMessageBox::Yes)
        return;
    for (const Path& folder : folders) {
        if (!QFile::moveToTrash(pathText(folder))) {
            if (ask(window,
                    QObject::tr("%1 cannot be moved to the wastebasket. Delete it for good?")
                        .arg(shortPath(folder)),
                    QMessageBox::Yes) != QMessageBox::Yes)
                return;
            std::error_code failure;
            for (const Path& file : runFiles(folder)) {
                if (!failure) std::filesystem::remove(file, failure);
            }
            if (failure) throw Error("{} cannot be deleted: {}.", named(folder), failure.message());
            std::filesystem::remove(folder, failure);  // It stays if it holds files of the user's own.
        }
        if (folder == shown.folder()) shown.close();
    }
}

}  // namespace espalier::ui
