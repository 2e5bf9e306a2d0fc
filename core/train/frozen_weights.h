// The weights that a run never changes. If they are many, they are written once, beside its checkpoints.
#pragma once

#include "core/graph/program.h"

namespace espalier {

class FrozenWeights {
public:
    explicit FrozenWeights(NamedArrays weights);

    const NamedArrays& arrays() const { return arrays_; }
    /// What a checkpoint holds in their place. Empty if they are so few that it holds them.
    const std::string& stamp() const { return stamp_; }

    std::string fileBytes() const;
    /// Whether that folder's file holds just these.
    bool areIn(const Path& folder) const;

private:
    NamedArrays arrays_;
    std::string stamp_;
};

inline Path frozenWeightsFile(const Path& folder) { return folder / "frozen.h5"; }
/// Throws unless the folder's file is there, and has that stamp.
NamedArrays loadFrozenWeights(const Path& folder, const std::string& stamp);

}  // namespace espalier
