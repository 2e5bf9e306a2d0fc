// Keeps runs and sweeps whole when they, or the folder that holds them, are moved.
#pragma once

#include "core/project/project.h"

namespace espalier {

/// As loadProject(). A project inside a run or a sweep also finds data that has moved along with it.
Project openProject(const Path& path, const std::vector<std::string>& overrides = {});

/// Old folders of runs or sweeps, and their new ones.
using FolderMoves = std::map<Path, Path>;

/// Where a path is after the moves.
Path movedPath(const Path& path, const FolderMoves& moves);
/// Writes each folder anew at its new path, and leaves the old one. If it throws, none of the new is left.
void copyRuns(const FolderMoves& moves);

}  // namespace espalier
