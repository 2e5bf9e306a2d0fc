// How well a model does on some samples.
#pragma once

#include <limits>

#include "core/project/schema.h"
#include "core/steps/batched_program.h"

namespace espalier {

struct Score {
    int64_t samples = 0;
    double loss = std::numeric_limits<double>::quiet_NaN();
    /// The first metric of the first head's task.
    double metric = std::numeric_limits<double>::quiet_NaN();
    /// Its other metrics, and those of further heads under their prefixes.
    std::map<std::string, double> others;

    /// Of the first head.
    double of(const Metric& wanted) const {
        return others.contains(wanted.name) ? others.at(wanted.name) : metric;
    }
};

Score scoreOf(const Totals& totals, const Schema& schema);

/// Runs an evaluation program over `rows`. The backend's totals are the same afterwards as before.
Totals measure(Backend& backend, BatchedProgram& evaluation, const Samples& samples, const Rows& rows,
               int64_t batch, const OnProgress& onProgress = {});

}  // namespace espalier
