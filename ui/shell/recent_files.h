// The projects, data and runs that were opened or saved last.
#pragma once

#include <QFileInfo>

#include "ui/common/preferences.h"

namespace espalier::ui {

/// The latest first, and only those that are still there.
inline QStringList recentFiles() {
    QStringList files = preferences().value("recent").toStringList();
    files.removeIf([](const QString& file) { return !QFileInfo::exists(file); });
    return files;
}

inline void rememberFile(const QString& file) {
    constexpr int kMost = 8;
    QSettings stored = preferences();
    QStringList files = stored.value("recent").toStringList();
    files.removeAll(file);
    stored.setValue("recent", (QStringList{file} + files).mid(0, kMost));
}

}  // namespace espalier::ui
