// Decoded pictures, at the network's size. A set of few, small files stays in memory. Any other goes to a
// file in the user's cache, where a picture is kept for as long as its own file is unchanged.
#pragma once

#include "core/data/images/near_copies.h"
#include "core/data/io/files.h"
#include "core/system/file_descriptor.h"

namespace espalier {

class PictureStore {
public:
    struct Entry {
        /// Of the file's path, size and times; of its bytes; and of its decoded pixels.
        uint64_t stamp = 0, bytesHash = 0, pixelsHash = 0;
        /// The largest magnitude among its values.
        float peak = 0;
        uint16_t pages = 0, asStored = 0;
        Thumbnail thumbnail{};
        /// CRC-32 of its pixels, and of the fields before the last.
        uint32_t pixelsCheck = 0, ownCheck = 0;
    };

    /// `set` names the folder or table, and so the cache file. All cache files together stay within
    /// `cacheBytes`.
    PictureStore(std::vector<Path> files, Shape shape, const Path& set, double cacheBytes,
                 const OnProgress& onProgress);

    const Entry& entry(int32_t row) const { return entries_[row]; }
    const std::vector<Path>& files() const { return files_; }
    /// By row: why a picture could not be read.
    const std::map<int32_t, std::string>& failures() const { return failures_; }
    /// Any thread may call it. A picture that is damaged in the cache is decoded again.
    void read(int32_t row, std::span<std::byte> out) const;
    /// Whether pixels are kept as floats, and not as levels of 16 bits.
    bool holdsFloats() const { return floats_; }

private:
    /// An entry and its pixels, as they are stored.
    using Slot = std::vector<char>;
    /// Several threads call it at once.
    using Write = std::function<void(int64_t row, const Slot&)>;

    int64_t pixelBytes() const;
    int64_t slotBytes() const { return static_cast<int64_t>(sizeof(Entry)) + pixelBytes(); }
    /// Whether they could be read, and are those of `entry`.
    bool readCachedPixels(int64_t slot, const Entry& entry, char* to) const;
    /// A damaged one is blank.
    std::vector<Entry> cachedEntries() const;
    Slot decode(int64_t row, std::string& failure) const;
    void mendCache(int32_t row, char* pixels) const;
    void fill(const std::vector<Entry>& cached, const Write& write, const OnProgress& onProgress);
    void useCache(const Path& path, double otherBytes, const OnProgress& onProgress);

    std::vector<Path> files_;
    Shape shape_;
    bool floats_ = false;
    std::vector<Entry> entries_;
    std::map<int32_t, std::string> failures_;
    std::vector<char> memory_;
    FileDescriptor cache_;
};

}  // namespace espalier
