// Changes of what a table predicts.
#pragma once

#include <algorithm>

#include "core/data/data_kind.h"
#include "core/project/project.h"

namespace espalier::ui {

/// Forecasts and anomalies are the user's own choice, and do not follow from the target.
inline void forgetTask(DataSpec& spec) {
    if (spec.task() == &forecastTask() || spec.task() == &anomalyTask()) return;
    spec.settings.erase("task");
    if (spec.offers("target_scale") && spec.version > 1) spec.settings["target_scale"] = "auto";
}

inline void setTargets(DataSpec& spec, Names targets) {
    for (const std::string& name : targets) {
        if (std::ranges::count(spec.targets, name) == 0) spec.columns.erase(name);
    }
    spec.targets = std::move(targets);
    spec.merge.clear();
    // A text that said nothing of one target may help with another.
    if (spec.offers("free_text") && spec.version > 1) spec.settings["free_text"] = "auto";
    forgetTask(spec);
}

inline void chooseTask(DataSpec& spec, const std::string& task) {
    const bool findsAnomalies = task == anomalyTask().name();
    // What was the target is one more input, unless it labels the anomalies, and then it is found again.
    if (task == "none" || (findsAnomalies && spec.format().isSpreadsheet)) spec.targets.clear();
    setTask(spec, task);
}

}  // namespace espalier::ui
