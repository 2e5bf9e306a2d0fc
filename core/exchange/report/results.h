// The part of a report that says how good the model is, how sure, and why.
#pragma once

#include "core/exchange/export.h"

namespace espalier {

std::string resultsHtml(const ExportRequest& request, const Dataset& dataset);

}  // namespace espalier
