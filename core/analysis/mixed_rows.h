// Made-up rows whose columns come from two real ones.
#pragma once

#include "core/inputs/input.h"
#include "core/samples/samples.h"

namespace espalier {

class MixedRows {
public:
    /// Both samples must have their fields in memory, and outlive it.
    MixedRows(const InputSchema& input, const Samples& own, const Samples& others);

    /// A copy of that row of the others.
    void start(int32_t other);
    /// A copy of the last row.
    void repeat();
    /// Gives the last row one variable of a row of its own.
    void take(size_t variable, int32_t row);

    const Samples& samples() const { return mixed_; }

private:
    std::vector<InputVariable> variables_;
    /// By variable, its fields among the mixed ones; and by such a field, where it comes from.
    std::vector<std::vector<size_t>> fieldsOf_;
    std::vector<const Field*> own_, others_;
    Samples mixed_;
};

}  // namespace espalier
