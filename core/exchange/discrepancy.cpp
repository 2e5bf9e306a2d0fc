#include "core/exchange/discrepancy.h"

#include <algorithm>
#include <cmath>

#include "core/base/error.h"

namespace espalier {

Discrepancy::Discrepancy(std::span<const float> expected, std::span<const float> found)
    : largest(expected.size() == found.size() ? 0 : HUGE_VAL) {
    for (size_t index = 0; index < std::min(expected.size(), found.size()); ++index) {
        const double wanted = expected[index], given = found[index];
        if (std::isfinite(wanted)) scale = std::max(scale, std::abs(wanted));
        if (wanted != given && !(std::isnan(wanted) && std::isnan(given)))
            largest = std::max(largest, std::isnan(wanted - given) ? HUGE_VAL : std::abs(wanted - given));
    }
}

double Discrepancy::required(double share) const {
    if (!isWithin(share))
        throw Error("read back, it differs from the trained model by {:.2g}, so it was not written.",
                    largest);
    return largest;
}

}  // namespace espalier
