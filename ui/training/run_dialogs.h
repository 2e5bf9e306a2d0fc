// Naming runs and deleting them. Each asks first, and throws an Error if it cannot be done.
#pragma once

#include "ui/runs/live_run.h"

class QWidget;

namespace espalier::ui {

void nameRun(QWidget& window, const RunRecord& run, LiveRun& shown);
/// They go to the desktop's wastebasket, if it has one.
void deleteRuns(QWidget& window, const std::vector<Path>& folders, const Document& document, LiveRun& shown);

}  // namespace espalier::ui
