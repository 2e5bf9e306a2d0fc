// An array of any common type as its file holds it, and the files that hold several by name.
#pragma once

#include "core/data/io/files.h"

namespace espalier {

struct StoredArray {
    enum class Kind { Signed, Unsigned, Real, Text };

    /// In row order.
    Shape shape;
    Kind kind = Kind::Real;
    /// Of one number, in this machine's byte order.
    int size = 4;
    std::vector<uint8_t> bytes;
    std::vector<std::string> texts;
    /// Its bytes are truth values, and not levels up to 255.
    bool boolean = false;
    /// What its numbers stand for, if it is an HDF5 enum.
    std::map<int64_t, std::string> names;

    bool holdsBytes() const { return kind == Kind::Unsigned && size == 1; }
    double numberAt(int64_t index) const;
    void readNumbers(int64_t first, std::span<double> numbers) const;
};

/// Throws if an array of this shape is empty or past the limits.
void requireUsable(const Shape& shape, double elementBytes);

class ArrayFile {
public:
    virtual ~ArrayFile() = default;

    virtual std::vector<std::string> names() const = 0;
    virtual Shape shapeOf(const std::string& name) const = 0;
    virtual StoredArray read(const std::string& name) const = 0;
};

/// The .npy files of a folder, by their names less the ending.
std::unique_ptr<ArrayFile> openNpyFolder(const Path& folder);
std::unique_ptr<ArrayFile> openNpz(const Path& path);
std::unique_ptr<ArrayFile> openHdf5Arrays(const Path& path);

/// The content of one .npy file.
StoredArray readNpy(const ReadBytes& read);

/// A file of arrays, by its content; or a folder with .npy files at its top.
bool holdsArrays(const Path& path);

}  // namespace espalier
