// The folder in the user's cache that holds decoded pictures, a file for each set.
#pragma once

#include "core/data/io/file_descriptor.h"

namespace espalier {

/// Makes it if need be, and clears what killed programs left half written there.
Path preparedCacheFolder();
/// Removes the files that were used longest ago. A program that has one open keeps it until it is done.
void shrinkCacheFolder(const Path& folder, double bytes);

/// Is written under a temporary name, which is locked for as long as its program lives.
class NewCacheFile {
public:
    explicit NewCacheFile(Path path);
    NewCacheFile(const NewCacheFile&) = delete;
    NewCacheFile& operator=(const NewCacheFile&) = delete;
    ~NewCacheFile();

    void write(const void* from, int64_t offset, int64_t bytes) const;
    /// Gives it its name, and hands it over for reading and mending.
    FileDescriptor finish();

private:
    Path path_, temporary_;
    FileDescriptor file_;
};

}  // namespace espalier
