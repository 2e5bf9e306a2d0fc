#include "core/graph/precision.h"

#include <algorithm>
#include <cmath>

namespace espalier {

Precision precisionNamed(std::string_view name) {
    return kPrecisions.at(std::ranges::find(kPrecisionNames, name) - kPrecisionNames.begin());
}

double rounded(double value, Precision precision) {
    if (precision == Precision::F32 || value == 0 || !std::isfinite(value)) return value;
    const int fractionBits = precision == Precision::Bf16 ? 7 : 10;
    const int mostExponent = precision == Precision::F16 ? 15 : 127;
    const double spacing = std::ldexp(1, std::max(std::ilogb(value), 1 - mostExponent) - fractionBits);
    const double nearest = std::nearbyint(value / spacing) * spacing;
    return std::abs(nearest) < std::ldexp(2, mostExponent) ? nearest : std::copysign(HUGE_VAL, value);
}

}  // namespace espalier
