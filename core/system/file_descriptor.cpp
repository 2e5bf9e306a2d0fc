#include "core/system/file_descriptor.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

namespace espalier {
namespace {

int openedFor(const std::filesystem::path& path, FileDescriptor::Use use) {
    const auto with = [&](int flags, mode_t mode = 0600) {
        return open(path.c_str(), flags | O_CLOEXEC, mode);
    };
    using enum FileDescriptor::Use;
    switch (use) {
    case Read:
        return with(O_RDONLY);
    case Change:
        return with(O_RDWR);
    case Shared:
        return with(O_RDWR | O_CREAT);
    case Log:
        return with(O_WRONLY | O_CREAT | O_APPEND, 0666);
    case New:
        return with(O_RDWR | O_CREAT | O_EXCL);
    case Nameless:
        break;
    }
    return path.empty() ? memfd_create("espalier", MFD_CLOEXEC) : with(O_RDWR | O_TMPFILE);
}

}  // namespace

FileDescriptor::FileDescriptor(const std::filesystem::path& path, Use use) : number_(openedFor(path, use)) {}

FileDescriptor::~FileDescriptor() {
    if (isOpen()) close(number_);
}

int64_t FileDescriptor::size() const {
    struct stat status{};
    return fstat(number_, &status) == 0 ? status.st_size : 0;
}

bool FileDescriptor::read(void* to, int64_t offset, int64_t bytes) const {
    return pread(number_, to, bytes, offset) == bytes;
}

bool FileDescriptor::write(const void* from, int64_t offset, int64_t bytes) const {
    for (int64_t done = 0; done < bytes;) {
        const ssize_t more =
            pwrite(number_, static_cast<const char*>(from) + done, bytes - done, offset + done);
        if (more < 0 && errno != EINTR) return false;
        done += std::max<ssize_t>(more, 0);
    }
    return true;
}

bool FileDescriptor::cutTo(int64_t bytes) const { return ftruncate(number_, bytes) == 0; }

// Some file systems cannot sync a folder, and say so with EINVAL.
bool FileDescriptor::sync() const { return fsync(number_) == 0 || errno == EINVAL; }

void FileDescriptor::touch() const { futimens(number_, nullptr); }

FileDescriptor::Lock FileDescriptor::tryLock() const {
    if (flock(number_, LOCK_EX | LOCK_NB) == 0) return Lock::Taken;
    return errno == EWOULDBLOCK ? Lock::Busy : Lock::Unavailable;
}

void FileDescriptor::unlock() const { flock(number_, LOCK_UN); }

void checkSystemCall(bool succeeded) {
    if (!succeeded) throw std::system_error(errno, std::generic_category());
}

bool isWritable(const std::filesystem::path& path) { return access(path.c_str(), W_OK) == 0; }

std::optional<std::array<int64_t, 5>> signsOfChange(const std::filesystem::path& path) {
    struct stat status{};
    if (stat(path.c_str(), &status) != 0) return std::nullopt;
    return {{status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec, status.st_ctim.tv_sec,
             status.st_ctim.tv_nsec}};
}

}  // namespace espalier
