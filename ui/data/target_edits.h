// Changes of what a table predicts.
#pragma once

#include <algorithm>

#include "core/project/project.h"

namespace espalier::ui {

inline void forgetTask(DataSpec& spec) {
    spec.settings.erase("task");
    if (spec.offers("target_scale") && spec.version > 1) spec.settings["target_scale"] = "auto";
}

inline void setTargets(DataSpec& spec, Names targets) {
    for (const std::string& name : targets) {
        if (std::ranges::count(spec.targets, name) == 0) spec.columns.erase(name);
    }
    spec.targets = std::move(targets);
    spec.merge.clear();
    forgetTask(spec);
}

}  // namespace espalier::ui
