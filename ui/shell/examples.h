// The data sets that the start page offers.
#pragma once

#include <QString>

#include "core/project/project.h"

namespace espalier::ui {

struct Example {
    QString name, title, description, icon;
    /// Makes the data available, or throws an Error that says how to get it.
    DataSpec (*prepare)();
};

const std::vector<Example>& examples();

}  // namespace espalier::ui
