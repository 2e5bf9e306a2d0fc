// Why a model answers as it does: which columns it leans on.
#pragma once

#include "core/data/dataset.h"
#include "core/model/model.h"

namespace espalier {

struct Importance {
    std::string column;
    /// What shuffling it costs, in mean recall or in RMSE, and the deviation of that over the shuffles.
    double cost = 0, deviation = 0;
};

/// Tables, and arrays with one axis. A text alone has nothing to be compared with.
bool hasColumns(const Schema& schema);
/// In one sample, padding included.
int64_t indicesOfTexts(const Schema& schema);
/// On validation samples, the most important first. With one `value` of several numbers or labels, the cost
/// is the RMSE of that alone. For anomalies it is the score that a column adds to the strangest samples, and
/// for recordings a channel's share in their maps.
std::vector<Importance> permutationImportance(const Model& model, const Dataset& dataset,
                                              const Device& device, const OnProgress& onProgress = {},
                                              std::optional<size_t> value = {});

}  // namespace espalier
