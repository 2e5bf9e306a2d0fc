#include "core/exchange/difference.h"

#include <algorithm>
#include <cmath>

#include "core/graph/error.h"

namespace espalier {

Difference::Difference(std::span<const float> expected, std::span<const float> found)
    : largest(expected.size() == found.size() ? 0 : HUGE_VAL) {
    for (size_t place = 0; place < std::min(expected.size(), found.size()); ++place) {
        const double wanted = expected[place], given = found[place];
        if (std::isfinite(wanted)) scale = std::max(scale, std::abs(wanted));
        if (wanted != given && !(std::isnan(wanted) && std::isnan(given)))
            largest = std::max(largest, std::isnan(wanted - given) ? HUGE_VAL : std::abs(wanted - given));
    }
}

double Difference::required(double share) const {
    if (!isWithin(share))
        throw Error("read back, it differs from the trained model by {:.2g}, so it was not written.",
                    largest);
    return largest;
}

}  // namespace espalier
