// A file mapped into memory, which survives being cut while it is in use.
#pragma once

#include <filesystem>

namespace espalier {

class MappedFile {
public:
    /// Throws std::system_error.
    explicit MappedFile(const std::filesystem::path& path);
    MappedFile(const MappedFile&) = delete;
    MappedFile& operator=(const MappedFile&) = delete;
    ~MappedFile();

    size_t size() const { return size_; }
    /// What is no longer in the file comes as zeros, where a plain read would end the program by SIGBUS.
    void copy(void* to, size_t offset, size_t bytes) const;

private:
    char* bytes_ = nullptr;
    size_t size_ = 0;
};

}  // namespace espalier
