// Reading files, and loading and saving projects.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "core/base/on_progress.h"
#include "core/data/io/writing.h"
#include "core/project/project.h"

struct gzFile_s;  // NOLINT(readability-identifier-naming): zlib's name.

namespace espalier {

/// Of a text file, or of a workbook's part.
constexpr size_t kMostUnpackedBytes = size_t{2000} << 20;

/// Fills memory from a stream, and gives fewer bytes than were asked for only at its end.
using ReadBytes = std::function<size_t(void* to, size_t bytes)>;

/// The path in quotes, for messages.
std::string named(const Path& path);
/// The file's ending in lower case, with its dot.
std::string endingOf(const Path& path);
/// Absolute, and with links followed.
Path folderOf(const Path& file);
/// Throws unless a file that can be opened is there.
void requireFile(const Path& path);

/// Reads a file that may or may not be gzipped.
class FileReader {
public:
    explicit FileReader(const Path& path);

    /// Reads less than `bytes` only at the end. Its errors do not name the file.
    size_t read(void* to, size_t bytes);
    bool isGzipped() const;
    double shareRead() const;

private:
    /// Zero for a pipe.
    double size_ = 0;
    std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
};

/// Throws if there is nothing in it, or more than `mostBytes`.
std::string readFile(const Path& path, size_t mostBytes);

/// Enough to tell a file's format by. Empty if it cannot be read, or could be read only once.
std::string firstBytes(const Path& path, size_t count);

/// Throws if there are fewer. Memory grows as they arrive, so a false header costs none.
std::vector<uint8_t> readExactly(const ReadBytes& read, size_t count);

Project loadProject(const Path& path, const std::vector<std::string>& overrides = {});
void saveProject(const Project& project, const Path& path);

}  // namespace espalier
