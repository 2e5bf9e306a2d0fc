#include "ui/common/user_folders.h"

#include <QDir>
#include <QStandardPaths>

#include "core/train/run_folder.h"
#include "ui/common/widgets.h"

namespace espalier::ui {
namespace {

Path numberedFolder(const Path& projectFile, const QString& name, const QString& prefix, Numbered which) {
    const Path runs = runsFolder(homeOf(projectFile), toPath(name).string());
    int last = 0;
    for (const QString& entry : QDir(pathText(runs)).entryList({prefix + "*"}))
        last = std::max(last, entry.mid(prefix.size()).toInt());
    return runs / toPath(prefix + QString::number(which == Numbered::Next ? last + 1 : last));
}

}  // namespace

Path userFolder() {
    return toPath(QStandardPaths::writableLocation(QStandardPaths::DocumentsLocation)) / "Espalier";
}

Path homeOf(const Path& projectFile) {
    return projectFile.empty() ? userFolder() : projectFile.parent_path();
}

Path nextRunFolder(const Path& projectFile, const QString& name) {
    return numberedFolder(projectFile, name, "run-", Numbered::Next);
}

Path sweepFolder(const Path& projectFile, const QString& name, Numbered which) {
    return numberedFolder(projectFile, name, "sweep-", which);
}

}  // namespace espalier::ui
