#include "core/data/io/file_descriptor.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace espalier {

FileDescriptor::FileDescriptor(const Path& path, int flags)
    : number_(open(path.c_str(), flags | O_CLOEXEC, S_IRUSR | S_IWUSR)) {}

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
    return pwrite(number_, from, bytes, offset) == bytes;
}

}  // namespace espalier
