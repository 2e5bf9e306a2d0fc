// A row for each epoch of the run, with the best one selected.
#pragma once

#include <QTableView>

#include "ui/runs/live_run.h"

namespace espalier::ui {

class EpochTable : public QTableView {
public:
    explicit EpochTable(const LiveRun& run);
};

}  // namespace espalier::ui
