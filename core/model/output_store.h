// A file of records that each hold a key and some floats. It only grows, so that programs can share it.
#pragma once

#include <span>

#include "core/base/on_progress.h"
#include "core/base/types.h"
#include "core/system/file_descriptor.h"

namespace espalier {

class OutputStore {
public:
    using Append = std::function<void(size_t index, std::span<const float> values)>;
    /// Is given indices into the keys, and must append the values of each.
    using Compute = std::function<void(const std::vector<size_t>& missing, const Append& append)>;

    /// With no `path`, it lies in memory. A record holds `width` floats.
    OutputStore(const Path& path, int64_t width);

    /// The record of each key. It waits for any program that is adding records, and has those computed that
    /// are absent or damaged.
    Integers recordsOf(const std::vector<uint64_t>& keys, const Compute& compute,
                       const OnProgress& onProgress) const;
    /// From a record's value number `first` on. Any thread may call it.
    void read(int64_t record, int64_t first, std::span<float> out) const;

private:
    struct Header {
        uint64_t key = 0, checksum = 0;
    };

    int64_t recordBytes() const { return static_cast<int64_t>(sizeof(Header) + width_ * sizeof(float)); }

    FileDescriptor file_;
    int64_t width_;
};

}  // namespace espalier
