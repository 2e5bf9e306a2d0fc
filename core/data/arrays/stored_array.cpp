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
void convert(const uint8_t* bytes, std::span<double> numbers) {
    for (size_t index = 0; index < numbers.size(); ++index) {
        T value;
        std::memcpy(static_cast<void*>(&value), bytes + index * sizeof(T), sizeof(T));
        numbers[index] = static_cast<double>(value);
    }
}

template <class One, class Two, class Four, class Eight>
auto bySize(int size) {
    return size == 1 ? convert<One> : size == 2 ? convert<Two> : size == 4 ? convert<Four> : convert<Eight>;
}

}  // namespace

void StoredArray::readNumbers(int64_t first, std::span<double> numbers) const {
    const auto read = kind == Kind::Real     ? bySize<uint8_t, qfloat16, float, double>(size)
                      : kind == Kind::Signed ? bySize<int8_t, int16_t, int32_t, int64_t>(size)
                                             : bySize<uint8_t, uint16_t, uint32_t, uint64_t>(size);
    read(&bytes[first * size], numbers);
}

double StoredArray::numberAt(int64_t index) const {
    double number = 0;
    readNumbers(index, {&number, 1});
    return number;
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
