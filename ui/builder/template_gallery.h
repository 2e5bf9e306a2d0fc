// The templates that suit some data, each with a picture and a line.
#pragma once

#include "core/project/templates.h"

class QWidget;

namespace espalier::ui {

/// Null if the user cancels.
const Template* chooseTemplate(QWidget& window, const DataOutline& data);

}  // namespace espalier::ui
