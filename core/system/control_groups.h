// The limits that a container or a job scheduler sets through Linux's control groups. `root` is the folder
// above proc and sys.
#pragma once

#include <filesystem>
#include <optional>

namespace espalier {

/// In cores' worth of time.
std::optional<double> processorQuota(const std::filesystem::path& root = "/");
/// In bytes.
std::optional<double> memoryLimit(const std::filesystem::path& root = "/");

/// As many of these cores as this process's quota can keep busy.
int withinQuota(int cores);

}  // namespace espalier
