// Reading files, and writing them so that none is ever left half written.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "core/project/project.h"

struct gzFile_s;  // NOLINT(readability-identifier-naming): zlib's name.

namespace espalier {

/// The path in quotes, for messages.
std::string named(const Path& path);
/// The file's ending in lower case, with its dot.
std::string endingOf(const Path& path);
/// Throws unless a file that can be opened is there.
void requireFile(const Path& path);

/// Reads a file that may or may not be gzipped.
class FileReader {
public:
    explicit FileReader(const Path& path);

    /// Reads less than `bytes` only at the end. Throws if a gzipped file is cut off or damaged.
    size_t read(void* to, size_t bytes);

private:
    Path path_;
    std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
};

/// Throws if there is nothing in it, or more than `mostBytes`.
std::string readFile(const Path& path, size_t mostBytes);

/// As UTF-8, from that or from whatever a byte-order mark says.
std::string readText(const Path& path);

/// Writes aside, flushes to disk and renames. On failure, what was there before is untouched.
void writeFile(const Path& path, std::string_view bytes);

Project loadProject(const Path& path, const std::vector<std::string>& overrides = {});
void saveProject(const Project& project, const Path& path);

}  // namespace espalier
