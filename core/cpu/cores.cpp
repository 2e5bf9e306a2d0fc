#include "core/cpu/cores.h"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <thread>

#ifdef __linux__
#include <sched.h>
#endif

namespace espalier {
namespace {

namespace fs = std::filesystem;

int permittedCores() {
#ifdef __linux__
    if (cpu_set_t cores; sched_getaffinity(0, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
#endif
    return static_cast<int>(std::max(1U, std::thread::hardware_concurrency()));
}

/// Version 2 of control groups has both numbers in one file. No limit is written "max", or in version 1, -1.
std::optional<double> quotaOf(const fs::path& group) {
    double time = 0;
    double period = 0;
    std::ifstream(group / "cpu.max") >> time >> period;
    std::ifstream(group / "cpu.cfs_quota_us") >> time;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
    return time > 0 && period > 0 ? std::optional(time / period) : std::nullopt;
}

}  // namespace

std::optional<double> processorQuota(const fs::path& root) {
    std::optional<double> least;
    std::ifstream groups(root / "proc/self/cgroup");
    for (std::string id, controllers, path;
         getline(getline(getline(groups, id, ':'), controllers, ':'), path);) {
        // A limit on any folder above applies too.
        for (fs::path group = fs::path(path).relative_path();; group = group.parent_path()) {
            const std::optional<double> quota = quotaOf(root / "sys/fs/cgroup" / controllers / group);
            if (quota && (!least || *quota < *least)) least = quota;
            if (group.empty()) break;
        }
    }
    return least;
}

int availableCores() {
    static const std::optional<double> kQuota = processorQuota();
    const int cores = permittedCores();
    return kQuota ? std::clamp(static_cast<int>(std::lround(*kQuota)), 1, cores) : cores;
}

}  // namespace espalier
