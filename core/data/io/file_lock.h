// A file that one program at a time holds. The system lets go of it when that program ends, however it ends.
#pragma once

#include <optional>

#include "core/base/types.h"

namespace espalier {

/// It exists only while it is held, unless its holder was killed.
class LockedFile {
public:
    enum class Wait { No, Yes };

    /// An empty file of our own making. None if it is held and `wait` is No. Throws std::system_error.
    static std::optional<LockedFile> create(const Path& path, Wait wait);
    static bool isHeld(const Path& path);

    LockedFile(LockedFile&& other) noexcept;
    ~LockedFile();

    int descriptor() const { return descriptor_; }
    const Path& path() const { return path_; }

private:
    LockedFile(Path path, int descriptor) : path_(std::move(path)), descriptor_(descriptor) {}
    bool isAtItsPath() const;

    Path path_;
    int descriptor_;
    bool held_ = false;
};

/// Throws std::system_error with errno if a system call has returned a negative number.
void checkSystemCall(int64_t result);

}  // namespace espalier
