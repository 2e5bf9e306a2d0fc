// The sparse layer. For its gradient the entries are sorted by feature, and each feature adds up its own:
// atomic additions would come in another order on each run.
#pragma once

#include "gpu/kernels/body.h"

namespace espalier::gpu {

/// An entry is a position in the lists of indices, which are [rows, length].
struct SparseLists {
    const int32_t* indices;
    /// Null if all are 1.
    const float* factors;
    int64_t length, features, units;

    ESPALIER_ANYWHERE bool inTable(int64_t entry) const {
        return indices[entry] >= 0 && indices[entry] < features;
    }
    ESPALIER_ANYWHERE float factorOf(int64_t entry) const { return factors != nullptr ? factors[entry] : 1; }
};

/// A thread for each row and unit.
struct SparseRows {
    SparseLists lists;
    const float *table, *bias;
    float* result;
    op::SparseAffine::Activation activation;

    ESPALIER_ANYWHERE void operator()(int64_t index) const {
        using Activation = op::SparseAffine::Activation;
        const int64_t first = index / lists.units * lists.length;
        const int64_t unit = index % lists.units;
        float y = bias[unit];
        for (int64_t entry = first; entry < first + lists.length; ++entry) {
            if (lists.inTable(entry))
                y += lists.factorOf(entry) * table[lists.indices[entry] * lists.units + unit];
        }
        if (activation != Activation::None && y < 0) y = 0;
        if ((activation == Activation::Crelu || activation == Activation::Screlu) && y > 1) y = 1;
        result[index] = activation == Activation::Screlu ? y * y : y;
    }
};

/// A thread for each entry. Padding sorts after all features.
struct SortKeys {
    SparseLists lists;
    uint32_t *keys, *entries;

    ESPALIER_ANYWHERE void operator()(int64_t entry) const {
        keys[entry] = static_cast<uint32_t>(lists.inTable(entry) ? lists.indices[entry] : lists.features);
        entries[entry] = static_cast<uint32_t>(entry);
    }
};

/// A thread for each feature, and one more: where its entries begin among the sorted ones.
struct FeatureStarts {
    const uint32_t* keys;
    int64_t count;
    uint32_t* starts;

    ESPALIER_ANYWHERE void operator()(int64_t feature) const {
        int64_t low = 0;
        for (int64_t high = count; low < high;) {
            const int64_t middle = (low + high) / 2;
            if (keys[middle] < feature) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        starts[feature] = static_cast<uint32_t>(low);
    }
};

/// A thread for each share, feature and unit. Shares keep the GPU busy when the features are few.
struct FeatureSums {
    SparseLists lists;
    const uint32_t *entries, *starts;
    const float* rows;
    float* sums;
    int64_t shares;

    ESPALIER_ANYWHERE void operator()(int64_t index) const {
        const int64_t unit = index % lists.units;
        const int64_t feature = index / lists.units % lists.features;
        const int64_t share = index / lists.units / lists.features;
        const int64_t first = starts[feature];
        const int64_t count = starts[feature + 1] - first;
        const auto length = static_cast<uint32_t>(lists.length);
        float total = 0;
        for (int64_t position = count * share / shares, end = count * (share + 1) / shares; position < end;
             ++position) {
            const uint32_t entry = entries[first + position];
            total += lists.factorOf(entry) * rows[entry / length * lists.units + unit];
        }
        sums[index] = total;
    }
};

}  // namespace espalier::gpu
