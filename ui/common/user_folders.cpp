#include "ui/common/user_folders.h"

#include <QDir>
#include <QStandardPaths>

#include "core/train/run_folder.h"
#include "ui/common/widgets.h"

namespace espalier::ui {

Path userFolder() {
    return toPath(QStandardPaths::writableLocation(QStandardPaths::DocumentsLocation)) / "Espalier";
}

Path homeOf(const Path& projectFile) {
    return projectFile.empty() ? userFolder() : projectFile.parent_path();
}

Path nextRunFolder(const Path& projectFile, const QString& name) {
    const Path runs = runsFolder(homeOf(projectFile), toPath(name).string());
    int last = 0;
    for (const QString& entry : QDir(pathText(runs)).entryList({"run-*"}))
        last = std::max(last, entry.mid(4).toInt());
    return runs / ("run-" + std::to_string(last + 1));
}

}  // namespace espalier::ui
