// How well a model does on some samples.
#pragma once

#include <limits>

#include "core/project/schema.h"
#include "core/steps/batched_program.h"

namespace espalier {

struct Score {
    int64_t samples = 0;
    double loss = std::numeric_limits<double>::quiet_NaN();
    /// Accuracy for classes; for numbers, the root mean squared error in the target's unit.
    double metric = std::numeric_limits<double>::quiet_NaN();
};

/// "accuracy" or "rmse"
const char* metricName(const Schema& schema);
/// "97.50%" or "0.7123"
std::string metricText(double metric, const Schema& schema);

Score scoreOf(const Totals& totals, const Schema& schema);

/// Runs an evaluation program over `rows`. The backend's totals are the same afterwards as before.
Score measure(Backend& backend, BatchedProgram& evaluation, const Schema& schema, const Samples& samples,
              const Rows& rows, int64_t batch, const OnProgress& onProgress = {});

}  // namespace espalier
