// Runs a network's frozen prefix once for each sample, so that only the rest need run in each epoch. For
// pictures and texts, its outputs are kept in the user's cache.
#pragma once

#include "core/model/device.h"
#include "core/model/model.h"

namespace espalier {

/// What a run's steps are fed: the data itself, or else the outputs of the frozen prefix for it.
class TrainingFeed {
public:
    /// `frozen` is from frozenWeightsOf(). What `data` refers to must outlive it.
    TrainingFeed(const Project& project, const TrainingData& data, const NamedArrays& frozen,
                 const Device& device, const OnProgress& onProgress = {});

    TrainingData data() const {
        return {schema_, samples_ ? *samples_ : given_.samples, given_.split, views_};
    }

private:
    TrainingData given_;
    Schema schema_;
    std::optional<Samples> samples_;
    int32_t views_ = 1;
};

struct Precomputed {
    Schema schema;
    /// They refer to the samples that they were made from.
    Samples samples;
};

/// For these rows of some pictures or texts. None if the model has no frozen prefix, or the cache no room.
std::optional<Precomputed> precompute(const Model& model, const Samples& samples, const Rows& rows,
                                      const Device& device, const OnProgress& onProgress);

}  // namespace espalier
