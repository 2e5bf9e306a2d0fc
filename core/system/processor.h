// What the system says of its cores, and how a thread uses them.
#pragma once

#include <bitset>
#include <cstdint>

namespace espalier {

using CoreSet = std::bitset<1024>;

/// Those that a process may run on; 0 is this one. Empty if the system does not tell.
CoreSet coresOf(int process = 0);
/// For the calling thread, and the threads that it starts.
void runOn(const CoreSet& cores);

/// Of the data cache of level 1 or 2. Zero or less if the system does not tell.
std::int64_t cacheBytes(int level);

/// Treats denormal numbers as zero on this thread. An optimiser's memory decays into them, and
/// they cost a hundred cycles each on many x86 processors.
class FlushDenormals {
public:
    FlushDenormals();
    FlushDenormals(const FlushDenormals&) = delete;
    FlushDenormals& operator=(const FlushDenormals&) = delete;
    ~FlushDenormals();

private:
    unsigned before_;
};

}  // namespace espalier
