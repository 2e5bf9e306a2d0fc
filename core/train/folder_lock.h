// The right to write in a folder, which one program holds at a time.
#pragma once

#include <filesystem>
#include <memory>

class QLockFile;

namespace espalier {

/// Throws if another program has it, or the folder cannot be written.
std::unique_ptr<QLockFile> lockFolder(const std::filesystem::path& folder);
bool isLocked(const std::filesystem::path& folder);

}  // namespace espalier
