#include "core/analysis/some_rows.h"

#include <algorithm>

#include "core/base/random.h"
#include "core/samples/samples.h"

namespace espalier {

Rows someTrainingRows(const Split& split, int64_t most) {
    if (split.trainingSamples() <= most) return spelledOut(split.training, split.run);
    if (split.run == 1) return someOf(split.training, most);
    RandomSequence random(1);
    Rows rows(most);
    for (int32_t& row : rows) {
        const int64_t index = random.below(split.trainingSamples());
        row = split.training[index / split.run] + static_cast<int32_t>(index % split.run);
    }
    std::ranges::sort(rows);
    return rows;
}

Rows someValidationRows(const Split& split, int64_t most) {
    return split.validation.empty() ? someTrainingRows(split, most) : someOf(split.validation, most);
}

}  // namespace espalier
