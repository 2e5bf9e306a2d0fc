// Each column's share in a row's prediction: its Shapley value, estimated over random orders of the columns.
#pragma once

#include "core/data/dataset.h"
#include "core/model/model.h"

namespace espalier {

struct ColumnShares {
    /// Which of the prediction's values is explained.
    size_t value = 0;
    /// That value for usual rows, and for this one. The shares make up the difference exactly.
    double usual = 0, prediction = 0;
    /// In the order of the input's variables.
    Numbers shares;
};

/// Unless a `value` is given, it explains the probability of the second of two classes or of the likeliest of
/// more, and else the first number. The usual rows are some of the training set.
std::vector<ColumnShares> columnShares(const Model& model, const Dataset& dataset, const Samples& samples,
                                       const Rows& rows, std::optional<size_t> value, const Device& device,
                                       const OnProgress& onProgress = {});

}  // namespace espalier
