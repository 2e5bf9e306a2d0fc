#include "ui/shell/recovery/crash_recovery.h"

#include <QLocale>

#include "core/data/data_files.h"
#include "core/data/io/files.h"
#include "core/project/format/project_text.h"
#include "ui/common/widgets.h"
#include "ui/document/dialogs.h"

namespace espalier::ui {

CrashRecovery::CrashRecovery(QWidget& window, Document& document, LiveRun& run, FileCommands& files)
    : window_(window),
      document_(document),
      run_(run),
      files_(files),
      edits_(new Banner(tr("Unsaved edits"))),
      data_(new Banner(tr("Missing data"))),
      autosave_(document),
      orphans_(findOrphans()) {
    connect(&autosave_, &Autosave::failed, edits_, &Banner::showError);
    connect(&document, &Document::dataChanged, this, &CrashRecovery::offerData);
    connect(&document, &Document::changed, this, [this] {
        if (!document_.isOpen()) data_->hide();
    });
    // Once the banner has a parent, so that it is not shown as a window.
    QTimer::singleShot(0, this, &CrashRecovery::offerEdits);
}

void CrashRecovery::offerEdits() {
    if (orphans_.empty()) return;
    const Orphan& orphan = orphans_.front();
    const auto next = [this] {
        orphans_.erase(orphans_.begin());
        offerEdits();
    };
    edits_->offer(tr("Espalier ended with unsaved edits to %1, made on %2.")
                      .arg(orphan.name, QLocale().toString(orphan.written, "d MMMM 'at' HH:mm")),
                  {{tr("Restore"),
                    [this] {
                        files_.attempt([this] { restore(Orphan(orphans_.front())); });
                        offerEdits();
                    }},
                   {tr("Discard"),
                    [this, next] {
                        orphans_.front().remove();
                        next();
                    }},
                   {tr("Ask Next Time"), next}});
}

void CrashRecovery::restore(const Orphan& orphan) {
    if (orphan.project.empty())
        throw Error("{} is damaged, so its edits cannot be restored.", named(orphan.copy));
    Project project = parseProject(orphan.project, {});
    if (!files_.close()) return;
    document_.restore(std::move(project), orphan.file, orphan.name, orphan.fileTime);
    autosave_.adopt(orphan);
    orphans_.erase(orphans_.begin());
    emit files_.opened(FileCommands::Opened::Project);
}

void CrashRecovery::offerData() {
    const Path missing =
        document_.isLoading() || document_.data().dataset ? Path() : missingPathOf(document_.project().data);
    data_->hide();
    if (missing.empty()) return;
    const Path anchor = document_.file().empty() ? run_.folder().parent_path() : document_.file();
    const Path guess = anchor.empty() ? Path() : findMoved(missing, anchor.parent_path());
    const auto locate = [this, missing] {
        const Path found =
            askForExisting(window_, tr("Locate %1").arg(pathText(missing.filename())),
                           missing.has_extension() ? QFileDialog::ExistingFile : QFileDialog::Directory);
        found.empty() ? offerData() : relink(found);
    };
    const QString lost = tr("The data is no longer at %1.").arg(shortPath(missing));
    if (guess.empty()) {
        data_->offer(lost, {{tr("Locate…"), locate}});
    } else {
        data_->offer(lost + tr(" There is %1.").arg(shortPath(guess)),
                     {{tr("Use That"), [this, guess] { relink(guess); }}, {tr("Locate…"), locate}});
    }
}

void CrashRecovery::relink(const Path& found) {
    const DataSpec spec = relinked(document_.project().data, found);
    run_.relink(document_.project().data, spec);
    document_.editData(tr("relink the data"), spec);
}

}  // namespace espalier::ui
