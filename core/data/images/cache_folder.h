// The folder in the user's cache that holds decoded pictures, and what frozen layers make of them.
#pragma once

#include "core/system/file_descriptor.h"

namespace espalier {

/// Espalier's own folder in the user's cache. It need not exist.
Path cacheHome();
/// Where that network's published files are kept.
inline Path pretrainedFolder(const std::string& network) { return cacheHome() / "pretrained" / network; }

/// Makes it if need be, and clears what killed programs left half written there.
Path preparedCacheFolder();
/// Whether it can be written, and its disk has that much free.
bool cacheHasRoom(double bytes);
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
