// How many cores this process can really keep busy.
#pragma once

#include <filesystem>
#include <optional>

namespace espalier {

/// The cores that it may run on, or fewer if a container or a job scheduler rations its time.
int availableCores();

/// The cores' worth of time that Linux's control groups allow. `root` is the folder above proc and sys.
std::optional<double> processorQuota(const std::filesystem::path& root = "/");

}  // namespace espalier
