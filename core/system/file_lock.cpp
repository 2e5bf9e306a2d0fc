#include "core/system/file_lock.h"

#include <cerrno>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace espalier {

std::optional<LockedFile> LockedFile::create(const std::filesystem::path& path, Wait wait) {
    constexpr int kFlags = O_RDWR | O_CLOEXEC | O_NOFOLLOW;
    while (true) {
        const int made = open(path.c_str(), kFlags | O_CREAT | O_EXCL, 0666);
        const bool exists = made < 0 && errno == EEXIST;
        LockedFile file(path, exists ? open(path.c_str(), kFlags) : made);
        if (!file.file_.isOpen() && exists && errno == ENOENT) continue;
        checkSystemCall(file.file_.isOpen());
        struct flock whole{.l_type = F_WRLCK};
        if (fcntl(file.file_.number(), wait == Wait::Yes ? F_OFD_SETLKW : F_OFD_SETLK, &whole) != 0) {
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
        checkSystemCall(unlink(path.c_str()) == 0);  // A kill has left it behind.
    }
}

bool LockedFile::isHeld(const std::filesystem::path& path) {
    // Trying to take the lock would turn away a program that starts just then.
    const LockedFile file(path, open(path.c_str(), O_RDONLY | O_CLOEXEC));
    struct flock whole{.l_type = F_WRLCK};
    return file.file_.isOpen() && fcntl(file.file_.number(), F_OFD_GETLK, &whole) == 0 &&
           whole.l_type != F_UNLCK;
}

LockedFile::LockedFile(LockedFile&& other) noexcept
    : path_(std::move(other.path_)),
      file_(std::move(other.file_)),
      held_(std::exchange(other.held_, false)) {}

LockedFile::~LockedFile() {
    if (held_ && isAtItsPath()) unlink(path_.c_str());
}

bool LockedFile::isAtItsPath() const {
    struct stat opened{};
    struct stat named{};
    return fstat(file_.number(), &opened) == 0 && lstat(path_.c_str(), &named) == 0 &&
           opened.st_dev == named.st_dev && opened.st_ino == named.st_ino;
}

}  // namespace espalier
