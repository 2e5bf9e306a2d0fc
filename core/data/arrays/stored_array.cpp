#include "core/data/arrays/stored_array.h"

#include <cstring>

#include <QFloat16>

#include "core/base/memory.h"
#include "core/data/io/hdf5_handle.h"
#include "core/data/io/zip_archive.h"

namespace espalier {
namespace {

constexpr double kMostArrayBytes = 64e9;
constexpr size_t kMostAxes = 6;

template <class T>
double valueAt(const std::vector<uint8_t>& bytes, int64_t index) {
    T value;
    std::memcpy(static_cast<void*>(&value), &bytes[index * sizeof(T)], sizeof(T));
    return static_cast<double>(value);
}

template <class One, class Two, class Four, class Eight>
double bySize(const StoredArray& array, int64_t index) {
    if (array.size <= 2)
        return array.size == 1 ? valueAt<One>(array.bytes, index) : valueAt<Two>(array.bytes, index);
    return array.size == 4 ? valueAt<Four>(array.bytes, index) : valueAt<Eight>(array.bytes, index);
}

}  // namespace

double StoredArray::numberAt(int64_t index) const {
    if (kind == Kind::Real) return bySize<uint8_t, qfloat16, float, double>(*this, index);
    if (kind == Kind::Signed) return bySize<int8_t, int16_t, int32_t, int64_t>(*this, index);
    return bySize<uint8_t, uint16_t, uint32_t, uint64_t>(*this, index);
}

void requireUsable(const Shape& shape, double elementBytes) {
    double bytes = elementBytes;
    for (const int64_t length : shape) bytes *= static_cast<double>(length);
    if (shape.empty() || shape.size() > kMostAxes || !(bytes > 0) || std::ranges::min(shape) < 1 ||
        shape[0] > INT32_MAX)
        throw Error("it has the shape {}. An array needs a sample at least, and 1 to {} axes.",
                    describe(shape), kMostAxes);
    if (bytes > kMostArrayBytes)
        throw Error("it unpacks to {:.0f} GB, and the limit is {:.0f} GB.", bytes / 1e9,
                    kMostArrayBytes / 1e9);
    requireMemory(bytes, "it", "Use fewer samples.");
}

bool holdsArrays(const Path& path) {
    if (std::filesystem::is_directory(path)) return !openNpyFolder(path)->names().empty();
    const std::string ending = endingOf(path);
    return ending == ".npy" || ending == ".npz" || ending == ".h5" || ending == ".hdf5" ||
           firstBytes(path, 6) == "\x93NUMPY" || isHdf5(path);
}

}  // namespace espalier
