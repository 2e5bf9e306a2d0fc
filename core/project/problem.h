// Something to tell the user about their data or network.
#pragma once

#include <string>

#include "core/graph/graph.h"

namespace espalier {

struct Problem {
    /// Only an error prevents training. A note says how something was understood.
    enum class Severity { Error, Warning, Note };

    Severity severity;
    std::string message;
    int layer = kNoLayer;
    /// It makes scores look better than the model is, and so is repeated beside them.
    bool flattersScore = false;

    const char* severityName() const {
        return severity == Severity::Error ? "error" : severity == Severity::Warning ? "warning" : "note";
    }
};

}  // namespace espalier
