// Where the window puts what the user has not placed themselves: examples and runs.
#pragma once

#include <QString>

#include "core/project/project.h"

namespace espalier::ui {

/// "Espalier" in the user's documents.
Path userFolder();

/// The project's folder, or userFolder() if it is unsaved.
Path homeOf(const Path& projectFile);

/// A folder that does not exist yet: NAME-runs/run-N in the project's home.
Path nextRunFolder(const Path& projectFile, const QString& name);

/// `wanted` or, if that exists, the same with the first free number.
Path freePath(const Path& wanted);
enum class Numbered { Latest, Next };
Path sweepFolder(const Path& projectFile, const QString& name, Numbered which);

}  // namespace espalier::ui
