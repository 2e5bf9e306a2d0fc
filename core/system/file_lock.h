// A file that one program at a time holds. The system lets go of it when that program ends, however it ends.
#pragma once

#include <optional>

#include "core/system/file_descriptor.h"

namespace espalier {

/// It exists only while it is held, unless its holder was killed.
class LockedFile {
public:
    enum class Wait { No, Yes };

    /// An empty file of our own making. None if it is held and `wait` is No. Throws std::system_error.
    static std::optional<LockedFile> create(const std::filesystem::path& path, Wait wait);
    static bool isHeld(const std::filesystem::path& path);

    LockedFile(LockedFile&& other) noexcept;
    ~LockedFile();

    const FileDescriptor& descriptor() const { return file_; }
    const std::filesystem::path& path() const { return path_; }

private:
    LockedFile(std::filesystem::path path, int descriptor) : path_(std::move(path)), file_(descriptor) {}
    bool isAtItsPath() const;

    std::filesystem::path path_;
    FileDescriptor file_;
    bool held_ = false;
};

}  // namespace espalier
