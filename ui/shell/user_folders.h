// Where the window puts what the user has not placed themselves: examples and runs.
#pragma once

#include <QString>

#include "core/project/project.h"

namespace espalier::ui {

/// "Espalier" in the user's documents.
Path userFolder();

/// A folder that does not exist yet: NAME-runs/run-N beside the project, or in userFolder() if it is unsaved.
Path nextRunFolder(const Path& projectFile, const QString& name);

}  // namespace espalier::ui
