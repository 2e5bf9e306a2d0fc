// Decoded pictures, at the network's size. A small set stays in memory. A larger one goes to a file in the
// user's cache, where a picture is kept for as long as its own file is unchanged.
#pragma once

#include <QFile>

#include "core/data/files.h"

namespace espalier {

class PictureStore {
public:
    struct Entry {
        /// Of the file's place, size and times; of its bytes; and of its decoded pixels.
        uint64_t stamp = 0, bytesHash = 0, pixelsHash = 0;
    };

    /// `set` names the folder or table, and so the cache file. All cache files together stay within
    /// `cacheBytes`.
    PictureStore(const std::vector<Path>& files, Shape shape, const Path& set, double cacheBytes,
                 const OnProgress& onProgress);

    const Entry& entry(int32_t row) const { return entries_[row]; }
    /// By row: why a picture could not be read.
    const std::map<int32_t, std::string>& failures() const { return failures_; }
    /// As 0 to 1. Any thread may call it.
    void read(int32_t row, std::span<float> out) const;

private:
    /// An entry and its levels, as they are stored.
    using Slot = std::vector<char>;
    using Write = std::function<void(const Slot&)>;

    int64_t slotBytes() const;
    void readCache(void* to, int64_t offset, int64_t bytes) const;
    std::vector<Entry> cachedEntries() const;
    Slot decode(const Path& file, uint64_t stamp, std::string& failure) const;
    void fill(const std::vector<Path>& files, const std::vector<Entry>& cached, const Write& write,
              const OnProgress& onProgress);
    void useCache(const std::vector<Path>& files, const Path& path, double cacheBytes,
                  const OnProgress& onProgress);

    Shape shape_;
    std::vector<Entry> entries_;
    std::map<int32_t, std::string> failures_;
    std::vector<char> memory_;
    QFile cache_;
};

}  // namespace espalier
