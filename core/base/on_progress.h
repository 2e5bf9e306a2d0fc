// How a long job reports, and how it is cancelled.
#pragma once

#include <functional>

namespace espalier {

/// Told the share of the job that is done. It may throw to cancel the job.
using OnProgress = std::function<void(double)>;

}  // namespace espalier
