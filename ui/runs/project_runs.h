// Where the runs of the open project are.
#pragma once

#include "ui/common/user_folders.h"
#include "ui/common/widgets.h"
#include "ui/runs/live_run.h"

namespace espalier::ui {

inline Path runsHomeOf(const Document& document) {
    return runsFolder(homeOf(document.file()), toPath(document.name()).string());
}

/// Those in `home` with its sweeps' trials, and those beside the one that is shown.
inline std::vector<Path> runsAround(const Path& home, const Path& shown) {
    std::vector<Path> folders = runsAndTrialsIn(home);
    if (!shown.empty() && std::ranges::count(folders, shown) == 0 && shown.parent_path() != home)
        std::ranges::copy(runsIn(shown.parent_path()), std::back_inserter(folders));
    return folders;
}

}  // namespace espalier::ui
