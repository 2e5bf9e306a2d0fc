// The number formats in which matrix products and convolutions can take their operands.
#pragma once

#include <array>
#include <string_view>

#include "core/graph/dtype.h"

namespace espalier {

/// Sums, and all other arithmetic, stay in 32 bits. In the last two, a convolution rounds its result too.
enum class Precision { F32, Tf32, Bf16, F16 };
inline constexpr std::array kPrecisions{Precision::F32, Precision::Tf32, Precision::Bf16, Precision::F16};
inline constexpr std::array kPrecisionNames{"f32", "tf32", "bf16", "f16"};

constexpr const char* nameOf(Precision precision) { return kPrecisionNames[static_cast<int>(precision)]; }
/// `name` is one of kPrecisionNames.
Precision precisionNamed(std::string_view name);

/// Tensor cores round to tf32 by themselves, from floats.
constexpr DType operandTypeOf(Precision precision) {
    return precision == Precision::Bf16  ? DType::Bf16
           : precision == Precision::F16 ? DType::F16
                                         : DType::Float32;
}

/// To the nearest value of the format, and to infinity past its largest. F32 leaves the value as it is.
double rounded(double value, Precision precision);

}  // namespace espalier
