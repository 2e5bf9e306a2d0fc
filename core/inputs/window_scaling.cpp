#include "core/inputs/window_scaling.h"

#include <cmath>

#include "core/graph/composites.h"
#include "core/graph/ops.h"

namespace espalier {

Tensor withGapsFilled(Tensor x) {
    const int64_t steps = x.shape()[1];
    for (const bool forwards : {true, false}) {
        for (int64_t reach = 1; reach < steps; reach *= 2) {
            const int64_t rest = steps - reach;
            const Tensor others = forwards ? concat({slice(x, 1, 0, reach), slice(x, 1, 0, rest)}, 1)
                                           : concat({slice(x, 1, reach, rest), slice(x, 1, rest, reach)}, 1);
            x = select(map(Function::IsFinite, {x}), x, others);
        }
    }
    return x;
}

WindowScale scaleOfWindows(Tensor series, const TableInput& table) {
    const Forecasting& plan = table.forecasting.value();
    const int64_t rows = series.shape()[1];
    // In units of the least spread, so that no square overflows.
    const Tensor x = series * (1 / plan.leastSpread), offsets = x - mean(x, {1});
    const Tensor changes = rows > 1 ? slice(x, 1, 1, rows - 1) - slice(x, 1, 0, rows - 1) : offsets;
    const Tensor square =
        sqrt(mean(offsets * offsets, {1})) * sqrt(mean(changes * changes, {1})) * plan.roughness;
    return {reshape(slice(series, 1, rows - 1, 1), {kBatch, 1}),
            reshape(sqrt(square + 1) * plan.leastSpread, {kBatch, 1}), table.columns.front().origin};
}

double spreadOfWindow(double deviation, double usualChange, double roughness) {
    return std::sqrt(deviation * usualChange * roughness);
}

}  // namespace espalier
