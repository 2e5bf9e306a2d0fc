// All the kernels that are compiled with the program. The others are generated for each network.
#pragma once

#include "core/base/random.h"
#include "gpu/kernels/pictures.h"
#include "gpu/kernels/pooling.h"
#include "gpu/kernels/sparse.h"

namespace espalier::gpu {

struct Uniform {
    const int32_t* counter;
    float* result;
    uint64_t stream;
    int64_t width;

    ESPALIER_ANYWHERE void operator()(int64_t index) const {
        result[index] =
            uniformAt(sampleKey(counter, stream, index / width), static_cast<uint32_t>(index % width));
    }
};

struct Launch {
    std::variant<PoolWinners, PoolGradient, SparseRows, SortKeys, FeatureStarts, FeatureSums, Uniform,
                 ChangedPictures, ColumnSums, CutOuts>
        body;
    int64_t threads;
};

/// A stable sort by the low `bits` of the keys.
struct Sort {
    const uint32_t *keys, *values;
    uint32_t *sortedKeys, *sortedValues;
    int count, bits;
    void* scratch;
    size_t scratchBytes;
};

}  // namespace espalier::gpu
