#include "ui/common/user_folders.h"

#include <QStandardPaths>

#include "core/train/run_folder.h"
#include "ui/common/widgets.h"

namespace espalier::ui {
namespace {

Path numberedFolder(const Path& projectFile, const QString& name, const QString& prefix, Numbered which) {
    const Path runs = runsFolder(homeOf(projectFile), toPath(name).string());
    int last = 0;
    std::error_code ignored;
    for (const std::filesystem::directory_entry& entry : std::filesystem::directory_iterator(runs, ignored)) {
        if (const QString found = pathText(entry.path().filename()); found.startsWith(prefix))
            last = std::max(last, found.mid(prefix.size()).toInt());
    }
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

Path freePath(const Path& wanted) {
    Path path = wanted;
    for (int number = 2; std::filesystem::exists(path); ++number)
        path = fmt::format("{}-{}", wanted.string(), number);
    return path;
}

Path sweepFolder(const Path& projectFile, const QString& name, Numbered which) {
    return numberedFolder(projectFile, name, "sweep-", which);
}

}  // namespace espalier::ui
