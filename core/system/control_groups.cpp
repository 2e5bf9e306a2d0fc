#include "core/system/control_groups.h"

#include <algorithm>
#include <cmath>
#include <fstream>

namespace espalier {
namespace {

namespace fs = std::filesystem;

/// Version 2 of control groups has both numbers in one file. No limit is written "max", or in version 1, -1.
std::optional<double> quotaOf(const fs::path& group) {
    double time = 0;
    double period = 0;
    std::ifstream(group / "cpu.max") >> time >> period;
    std::ifstream(group / "cpu.cfs_quota_us") >> time;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
    return time > 0 && period > 0 ? std::optional(time / period) : std::nullopt;
}

/// No limit is written "max", or in version 1, as more than any machine has.
std::optional<double> memoryOf(const fs::path& group) {
    double bytes = 0;
    std::ifstream(group / "memory.max") >> bytes;
    std::ifstream(group / "memory.limit_in_bytes") >> bytes;
    return bytes > 0 ? std::optional(bytes) : std::nullopt;
}

std::optional<double> tightest(const fs::path& root, std::optional<double> (*limitOf)(const fs::path&)) {
    std::optional<double> least;
    std::ifstream groups(root / "proc/self/cgroup");
    for (std::string id, controllers, path;
         getline(getline(getline(groups, id, ':'), controllers, ':'), path);) {
        // A limit on any folder above applies too.
        for (fs::path group = fs::path(path).relative_path();; group = group.parent_path()) {
            const std::optional<double> limit = limitOf(root / "sys/fs/cgroup" / controllers / group);
            if (limit && (!least || *limit < *least)) least = limit;
            if (group.empty()) break;
        }
    }
    return least;
}

}  // namespace

std::optional<double> processorQuota(const fs::path& root) { return tightest(root, quotaOf); }

std::optional<double> memoryLimit(const fs::path& root) { return tightest(root, memoryOf); }

int withinQuota(int cores) {
    static const std::optional<double> kQuota = processorQuota();
    return kQuota ? std::clamp(static_cast<int>(std::lround(*kQuota)), 1, cores) : cores;
}

}  // namespace espalier
