// A model's outcomes on some rows when one column is shuffled among them.
#pragma once

#include "core/analysis/outcomes.h"

namespace espalier {

class ShuffledColumns {
public:
    virtual ~ShuffledColumns() = default;

    /// For each of the donors: the rows in turn, over and over, with the column of the row that it names.
    /// With no variable, nothing is shuffled.
    virtual Outcomes outcomesWith(std::optional<size_t> variable) const = 0;
    /// Whether several threads may ask at once.
    virtual bool isParallel() const { return false; }
};

/// For any network. Each column takes a pass through all of it, so the time grows with the columns' square.
std::unique_ptr<ShuffledColumns> shuffledInputs(const Model& model, const Samples& rows, const Rows& donors,
                                                const Device& device);
/// Null unless a dense layer alone reads the input. A column then only changes its own terms in that layer's
/// sums.
std::unique_ptr<ShuffledColumns> shuffledSums(const Model& model, const Samples& rows, const Rows& donors,
                                              const Device& device);

}  // namespace espalier
