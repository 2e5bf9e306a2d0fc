#include "core/train/frozen_weights.h"

#include <libdeflate.h>

#include "core/base/random.h"
#include "core/base/text.h"
#include "core/data/io/files.h"
#include "core/model/hdf5_file.h"

namespace espalier {

FrozenWeights::FrozenWeights(NamedArrays weights) : arrays_(std::move(weights)) {
    constexpr size_t kMostBytesInACheckpoint = 1 << 20;
    size_t bytes = 0;
    uint64_t hash = 0;
    for (const auto& [name, array] : arrays_) {
        const std::span values = array.values;
        bytes += values.size_bytes();
        hash = mix(mix(hash, hashBytes(name)), libdeflate_crc32(0, values.data(), values.size_bytes()));
    }
    if (bytes > kMostBytesInACheckpoint) stamp_ = fmt::format("{:016x}", hash);
}

std::string FrozenWeights::fileBytes() const {
    Hdf5Writer file;
    file.addText("stamp", stamp_);
    file.addArrays("weights", arrays_);
    return file.bytes();
}

bool FrozenWeights::areIn(const Path& folder) const {
    try {
        return Hdf5Reader(frozenWeightsFile(folder)).text("stamp") == stamp_;
    } catch (const Error&) {
        return false;
    }
}

NamedArrays loadFrozenWeights(const Path& folder, const std::string& stamp) {
    const Path path = frozenWeightsFile(folder);
    if (!std::filesystem::exists(path))
        throw Error("its frozen weights belong in {}, which is missing. Copy the run's whole folder.",
                    named(path));
    return at(named(path), [&] {
        const Hdf5Reader file(path);
        if (file.text("stamp") != stamp) throw Error("it is of another run. Copy the run's whole folder.");
        return file.arrays("weights");
    });
}

}  // namespace espalier
