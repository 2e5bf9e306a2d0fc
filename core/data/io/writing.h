// The one way in which files are written: aside, then synced and renamed, with every step checked.
#pragma once

#include <span>
#include <string_view>

#include "core/base/types.h"
#include "core/system/file_lock.h"

namespace espalier {

/// The next content of a file, kept beside it until it is committed. It clears what a killed writer left.
class PendingFile {
public:
    explicit PendingFile(const Path& path);

    void write(std::string_view bytes, int64_t offset = 0);
    /// For scratch work on the way to this file. Nobody else uses that name meanwhile.
    Path sibling(std::string_view ending) const;

    /// Puts all of them in place, in this order. If it throws, each path holds what it held before.
    static void commit(std::span<PendingFile> files);

private:
    /// As the user named it, and with links followed.
    Path given_, path_;
    LockedFile aside_;
};

struct FileContent {
    Path path;
    std::string_view bytes;
};

/// Files that belong together change together or not at all, unless the program is killed between renames.
void writeFiles(const std::vector<FileContent>& files);
void writeFile(const Path& path, std::string_view bytes);
/// For a log. If it throws, the file is as long as it was.
void appendToFile(const Path& path, std::string_view bytes);

/// Throws an Error that names the cause.
void makeFolder(const Path& path);

}  // namespace espalier
