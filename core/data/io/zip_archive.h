// Reads the zip archives that .xlsx and .npz files are, and writes those of packed projects.
#pragma once

#include <map>

#include "core/data/io/files.h"

struct zip;  // NOLINT(readability-identifier-naming): libzip's name.

namespace espalier {

class ZipArchive {
public:
    explicit ZipArchive(const Path& path);

    /// Each entry's unpacked size, by name.
    const std::map<std::string, uint64_t>& entries() const { return entries_; }
    /// It must not outlive the archive, and gives no more than the entry's stated size.
    ReadBytes open(const std::string& name) const;

private:
    std::unique_ptr<zip, void (*)(zip*)> archive_;
    std::map<std::string, uint64_t> entries_;
};

/// `files` gives, for each name in the archive, the file to store under it.
void writeZip(PendingFile& zip, const std::map<Path, Path>& files, const OnProgress& onProgress = {});

/// By its first bytes.
bool isZipArchive(const Path& path);

}  // namespace espalier
