// The little of HDF5 that Espalier uses: text, arrays and groups of them, with checksums.
#pragma once

#include "core/data/io/hdf5_handle.h"
#include "core/samples/samples.h"

namespace espalier {

/// Builds a file in memory, because HDF5 cannot write one safely against a crash or a full disk.
class Hdf5Writer {
public:
    Hdf5Writer();

    void addText(const std::string& path, std::string_view text);
    void addIntegers(const std::string& path, const Rows& values);
    void addKeys(const std::string& path, const std::vector<uint64_t>& values);
    /// It may be called again for the same group.
    void addArrays(const std::string& group, const NamedArrays& arrays);

    std::string bytes() const;

private:
    void add(const std::string& path, int64_t type, const Shape& shape, const void* data);

    Hdf5Handle file_;
};

/// Checks the whole file first. It follows no links to other files, and checks sizes before it allocates.
class Hdf5Reader {
public:
    explicit Hdf5Reader(const Path& path);

    bool has(const std::string& name) const;
    std::string text(const std::string& path) const;
    Rows integers(const std::string& path) const;
    std::vector<uint64_t> keys(const std::string& path) const;
    NamedArrays arrays(const std::string& group) const;

private:
    template <class T>
    std::pair<Shape, std::vector<T>> read(const std::string& path, int64_t type) const;

    /// Whether the whole file has been checked, so that its tensors need not be.
    bool isSealed_;
    Hdf5Handle file_;
    uintmax_t fileBytes_;
};

}  // namespace espalier
