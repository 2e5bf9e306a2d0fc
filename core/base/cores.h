// How many cores this process can really keep busy, alone or beside others.
#pragma once

#include <bitset>
#include <vector>

namespace espalier {

/// The cores that it may run on, or fewer if a container or a job scheduler rations its time.
int availableCores();

using CoreSet = std::bitset<1024>;

/// Those that a process may run on; 0 is this one. Empty if the system does not tell.
CoreSet coresOf(int process = 0);
/// For the calling thread, and the threads that it starts.
void runOn(const CoreSet& cores);

/// Deals each core to one of the processes that may run on it, until `most` are dealt, and returns each
/// process's number of threads. One that gets no core still has a thread.
std::vector<int> dealCores(const std::vector<CoreSet>& permitted, int most);

}  // namespace espalier
