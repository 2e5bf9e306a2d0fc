// An open file, read and written at offsets. Unlike QFile, it takes names that are not UTF-8.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string_view>
#include <utility>

namespace espalier {

class FileDescriptor {
public:
    /// What `Shared`, `New` and `Nameless` make is readable by its owner alone.
    enum class Use {
        Read,
        Change,
        /// Made if it is not there.
        Shared,
        /// Made if it is not there, with the permissions of any other file of the user's.
        Log,
        /// Fails if it is there.
        New,
        /// In the folder that is given, or without one in memory. It is gone when it is closed.
        Nameless,
    };

    FileDescriptor() = default;
    /// If it fails, errno says why.
    FileDescriptor(const std::filesystem::path& path, Use use);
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
    std::int64_t size() const;
    /// Each returns whether all the bytes were moved, and errno says why not. Any thread may call them.
    bool read(void* to, std::int64_t offset, std::int64_t bytes) const;
    bool write(const void* from, std::int64_t offset, std::int64_t bytes) const;
    bool cutTo(std::int64_t bytes) const;
    /// Waits until the disk has it, also of a folder.
    bool sync() const;
    /// Sets its time of modification to now.
    void touch() const;

    enum class Lock { Taken, Busy, Unavailable };
    /// Never waits. The lock lasts until it is given up, or the file is closed.
    Lock tryLock() const;
    void unlock() const;

private:
    int number_ = -1;
};

/// Throws std::system_error with errno unless a call has succeeded.
void checkSystemCall(bool succeeded);

bool isWritable(const std::filesystem::path& path);

/// Its size first, and then its times. A copy can keep a file's time of modification, but not its time of
/// change.
std::optional<std::array<std::int64_t, 5>> signsOfChange(const std::filesystem::path& path);

}  // namespace espalier
