#include "core/data/recordings/recordings.h"

#include <cmath>

namespace espalier {

float recordedValue(double value) {
    if (std::abs(value) > 1e37)
        throw Error("{} is too large for 32-bit arithmetic. Rescale the channel.", value);
    return static_cast<float>(value);
}

}  // namespace espalier
