// Floats of 16 bits, as files hold them.
#pragma once

#include <bit>

#include <QtCore/qfloat16.h>

#include "core/graph/precision.h"

namespace espalier {

/// `precision` is F16 or Bf16.
inline float widened(uint16_t bits, Precision precision) {
    return precision == Precision::F16 ? static_cast<float>(std::bit_cast<qfloat16>(bits))
                                       : std::bit_cast<float>(uint32_t{bits} << 16);
}

inline uint16_t narrowed(float value, Precision precision) {
    const auto nearest = static_cast<float>(rounded(value, precision));
    return precision == Precision::F16 ? std::bit_cast<uint16_t>(qfloat16(nearest))
                                       : static_cast<uint16_t>(std::bit_cast<uint32_t>(nearest) >> 16);
}

}  // namespace espalier
