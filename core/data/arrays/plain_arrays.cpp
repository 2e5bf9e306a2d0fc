#include "core/data/arrays/plain_arrays.h"

#include <algorithm>
#include <cmath>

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

Field fieldOf(const InputSchema& input, const StoredArray& array) {
    const int64_t features = input.traits().vocabulary;
    const int64_t count = elementCount(array.shape);
    Field::Reals reals(features > 0 ? 0 : count);
    Field::Indices indices(features > 0 ? count : 0);
    for (int64_t index = 0; index < count; ++index) {
        const double value = array.numberAt(index);
        if (features == 0) {
            reals[index] = static_cast<float>(value);
        } else if (value >= 0 && value < static_cast<double>(features) && value == std::floor(value)) {
            indices[index] = static_cast<int32_t>(value);
        } else {
            throw Error("sample {} has the index {}, but the model takes 0 to {}.",
                        index / elementCount(input.shape), value, features - 1);
        }
    }
    const int64_t width = elementCount(input.shape);
    return features > 0 ? Field{input.name, width, std::move(indices)}
                        : Field{input.name, width, std::move(reals)};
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
