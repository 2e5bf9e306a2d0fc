#include "core/data/arrays/plain_arrays.h"

#include <algorithm>
#include <cmath>

#include "core/base/parallel.h"
#include "core/base/text.h"
#include "core/data/arrays/stored_array.h"

namespace espalier {
namespace {

StoredArray arrayFor(const InputSchema& input, bool isAlone, const Path& path) {
    const std::string ending = endingOf(path);
    if (ending == ".npy" && isAlone) {
        FileReader file(path);
        return readNpy([&](void* to, size_t bytes) { return file.read(to, bytes); });
    }
    if (ending != ".npz" && ending != ".h5" && ending != ".hdf5")
        throw Error("this model has no preprocessing, so it takes {}.",
                    isAlone ? "a .npy file" : "an .npz file with an array for each of its inputs");
    const std::unique_ptr<ArrayFile> file = ending == ".npz" ? openNpz(path) : openHdf5Arrays(path);
    const Names names = file->names();
    if (isAlone && names.size() == 1) return file->read(names.front());
    if (std::ranges::count(names, input.name) == 0)
        throw Error("it has no array {}. {}", inQuotes(input.name), suggestion(input.name, names));
    return file->read(input.name);
}

template <class T, class Check>
std::vector<T> converted(const StoredArray& array, const Check& check) {
    constexpr int64_t kAtOnce = 1 << 13;
    std::vector<T> values(elementCount(array.shape));
    forEachInParallel(divideUp(std::ssize(values), kAtOnce), [&](int64_t share) {
        const int64_t first = share * kAtOnce;
        Numbers numbers(std::min(kAtOnce, std::ssize(values) - first));
        array.readNumbers(first, numbers);
        for (int64_t index = 0; index < std::ssize(numbers); ++index) {
            check(first + index, numbers[index]);
            values[first + index] = static_cast<T>(numbers[index]);
        }
    });
    return values;
}

Field fieldOf(const InputSchema& input, const StoredArray& array) {
    const int64_t features = input.traits().vocabulary;

    const int64_t width = elementCount(input.shape);
    if (features == 0) return {input.name, width, converted<float>(array, [](int64_t, double) {})};
    return {input.name, width, converted<int32_t>(array, [&](int64_t index, double value) {
                if (value != std::floor(value) || value < 0 || value >= static_cast<double>(features))
                    throw Error("sample {} has the index {}, but the model takes 0 to {}.", index / width,
                                value, features - 1);
            })};
}

}  // namespace

Samples readPlainArrays(const Schema& schema, const Path& path) {
    requireFile(path);
    return at(named(path), [&] {
        Samples samples;
        for (const InputSchema& input : schema.inputs) {
            const StoredArray array = arrayFor(input, schema.inputs.size() == 1, path);
            const bool isList =
                padRank({array.shape.begin() + (array.shape.empty() ? 0 : 1), array.shape.end()}, 1) ==
                input.shape;
            if (array.kind == StoredArray::Kind::Text || (!isList && array.shape != input.shape))
                throw Error("it holds {}, but the input {} takes numbers of shape {}.", describe(array.shape),
                            inQuotes(input.name), describe(withBatch(input.shape)));
            const auto count = static_cast<int32_t>(elementCount(array.shape) / elementCount(input.shape));
            if (std::exchange(samples.count, count) != count && !samples.fields.empty())
                throw Error("its arrays differ in their number of samples.");
            samples.fields.push_back(fieldOf(input, array));
        }
        return samples;
    });
}

}  // namespace espalier
