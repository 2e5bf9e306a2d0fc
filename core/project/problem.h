// Something to tell the user about their data or network.
#pragma once

#include <algorithm>
#include <string>

#include "core/graph/graph.h"

namespace espalier {

struct Problem {
    /// Only an error prevents training. A note says how something was understood.
    enum class Severity { Error, Warning, Note };

    /// What is known of it beyond its words, so that a fix can be offered.
    enum class Cause { Other, NoLoss, ReachesNoLoss, NoActivation, SquashedTwice, FrozenAtRandom };

    Severity severity;
    std::string message;
    int layer = kNoLayer;
    /// It makes scores look better than the model is, and so is repeated beside them.
    bool flattersScore = false;
    Cause cause = Cause::Other;

    const char* severityName() const {
        return severity == Severity::Error ? "error" : severity == Severity::Warning ? "warning" : "note";
    }
    bool operator==(const Problem&) const = default;
};

/// Null if none is an error.
inline const Problem* firstError(const std::vector<Problem>& problems) {
    const auto found = std::ranges::find(problems, Problem::Severity::Error, &Problem::severity);
    return found == problems.end() ? nullptr : &*found;
}

}  // namespace espalier
