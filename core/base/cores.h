// How many cores this process can really keep busy, alone or beside others.
#pragma once

#include <vector>

#include "core/system/processor.h"

namespace espalier {

/// The cores that it may run on, or fewer if a container or a job scheduler rations its time.
int availableCores();

/// Deals each core to one of the processes that may run on it, until `most` are dealt, and returns each
/// process's number of threads. One that gets no core still has a thread.
std::vector<int> dealCores(const std::vector<CoreSet>& permitted, int most);

}  // namespace espalier
