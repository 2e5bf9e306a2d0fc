// An open file, read and written at offsets. Unlike QFile, it takes names that are not UTF-8.
#pragma once

#include <utility>

#include "core/base/types.h"

namespace espalier {

class FileDescriptor {
public:
    FileDescriptor() = default;
    /// With the flags of open(2). If it fails, errno says why. A new file is readable by its owner alone.
    FileDescriptor(const Path& path, int flags);
    /// Takes over one that is open.
    explicit FileDescriptor(int number) : number_(number) {}
    FileDescriptor(FileDescriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
    FileDescriptor& operator=(FileDescriptor&& other) noexcept {
        std::swap(number_, other.number_);
        return *this;
    }
    ~FileDescriptor();

    bool isOpen() const { return number_ >= 0; }
    int number() const { return number_; }
    /// Zero if it is not open.
    int64_t size() const;
    /// Each returns whether all the bytes were moved. Any thread may call them.
    bool read(void* to, int64_t offset, int64_t bytes) const;
    bool write(const void* from, int64_t offset, int64_t bytes) const;

private:
    int number_ = -1;
};

}  // namespace espalier
