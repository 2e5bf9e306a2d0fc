#include "core/data/io/file_lock.h"

#include <cerrno>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace espalier {

void checkSystemCall(int64_t result) {
    if (result < 0) throw std::system_error(errno, std::generic_category());
}

std::optional<LockedFile> LockedFile::create(const Path& path, Wait wait) {
    constexpr int kFlags = O_RDWR | O_CLOEXEC | O_NOFOLLOW;
    while (true) {
        const int made = open(path.c_str(), kFlags | O_CREAT | O_EXCL, 0666);
        const bool exists = made < 0 && errno == EEXIST;
        LockedFile file(path, exists ? open(path.c_str(), kFlags) : made);
        if (file.descriptor_ < 0 && exists && errno == ENOENT) continue;
        checkSystemCall(file.descriptor_);
        struct flock whole{.l_type = F_WRLCK};
        if (fcntl(file.descriptor_, wait == Wait::Yes ? F_OFD_SETLKW : F_OFD_SETLK, &whole) != 0) {
            if (errno == EAGAIN || errno == EACCES) return std::nullopt;
            if (errno == EINTR) continue;
            // The file system has no locks, as on some clusters. That the file exists is then the only sign
            // of a holder.
            if (exists && wait == Wait::No) throw std::system_error(ENOLCK, std::generic_category());
        }
        if (!file.isAtItsPath()) continue;
        if (!exists) {
            file.held_ = true;
            return file;
        }
        checkSystemCall(unlink(path.c_str()));  // A kill has left it behind.
    }
}

bool LockedFile::isHeld(const Path& path) {
    // Trying to take the lock would turn away a program that starts just then.
    const LockedFile file(path, open(path.c_str(), O_RDONLY | O_CLOEXEC));
    struct flock whole{.l_type = F_WRLCK};
    return file.descriptor_ >= 0 && fcntl(file.descriptor_, F_OFD_GETLK, &whole) == 0 &&
           whole.l_type != F_UNLCK;
}

LockedFile::LockedFile(LockedFile&& other) noexcept
    : path_(std::move(other.path_)),
      descriptor_(std::exchange(other.descriptor_, -1)),
      held_(std::exchange(other.held_, false)) {}

LockedFile::~LockedFile() {
    if (held_ && isAtItsPath()) unlink(path_.c_str());
    if (descriptor_ >= 0) close(descriptor_);
}

bool LockedFile::isAtItsPath() const {
    struct stat opened{};
    struct stat named{};
    return fstat(descriptor_, &opened) == 0 && lstat(path_.c_str(), &named) == 0 &&
           opened.st_dev == named.st_dev && opened.st_ino == named.st_ino;
}

}  // namespace espalier
