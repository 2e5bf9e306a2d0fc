// A disk that fails when the environment says so, for preloading into a program or linking into a test.
//
// FAILING_DISK=write:N lets N writes through, takes half of the next, and is full from then on. With sync:N
// or rename:N, only that one call fails. With lock:0, the file system has no locks.
#include <cerrno>
#include <cstdarg>
#include <cstdlib>
#include <mutex>
#include <string>

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace {

/// How many calls of this kind are still to succeed; negative once it is past them.
long callsLeft(const std::string& kind) {
    static std::mutex mutex;
    static std::string current;
    static long calls = 0;
    const std::scoped_lock lock(mutex);
    const char* given = std::getenv("FAILING_DISK");
    const std::string plan = given == nullptr ? "" : given;
    if (plan != current) calls = 0;
    current = plan;
    return plan.starts_with(kind + ':') ? std::stol(plan.substr(kind.size() + 1)) - calls++ : 1;
}

int failWith(int error) {
    errno = error;
    return -1;
}

}  // namespace

extern "C" {

ssize_t pwrite(int descriptor, const void* bytes, size_t count, off_t offset) {
    const long left = callsLeft("write");
    if (left < 0 || (left == 0 && count < 2)) return failWith(ENOSPC);
    return syscall(SYS_pwrite64, descriptor, bytes, left == 0 ? count / 2 : count, offset);
}

int fcntl(int descriptor, int command, ...) {
    va_list more;
    va_start(more, command);
    void* argument = va_arg(more, void*);
    va_end(more);
    const bool locks = command == F_OFD_SETLK || command == F_OFD_SETLKW || command == F_OFD_GETLK;
    if (locks && callsLeft("lock") <= 0) return failWith(ENOLCK);
    return static_cast<int>(syscall(SYS_fcntl, descriptor, command, argument));
}

int fsync(int /*descriptor*/) { return callsLeft("sync") == 0 ? failWith(ENOSPC) : 0; }

int rename(const char* from, const char* to) noexcept {
    return callsLeft("rename") == 0
               ? failWith(ENOSPC)
               : static_cast<int>(syscall(SYS_renameat2, AT_FDCWD, from, AT_FDCWD, to, 0));
}
}
