// The data sets that the start page offers.
#pragma once

#include <QString>
#include <functional>

#include "core/project/project.h"

namespace espalier::ui {

struct Example {
    QString name, title, description, icon;
    /// Makes the data available, or throws an Error that says how to get it.
    std::function<DataSpec()> prepare;
};

const std::vector<Example>& examples();
/// These have a title alone.
const std::vector<Example>& toySets();

}  // namespace espalier::ui
