// The templates for a table's rows, and for windows of them.
#pragma once

#include "core/project/templates.h"

namespace espalier::templates {

void mlp(Project& project, const DataOutline& data);
void tabular(Project& project, const DataOutline& data);
void linearNetwork(Project& project, const DataOutline& data);
void forecaster(Project& project, const DataOutline& data);

/// Returns the layers whose sum is a linear forecast.
Names appendLinearForecast(Project& project, const Schema& schema);

}  // namespace espalier::templates
