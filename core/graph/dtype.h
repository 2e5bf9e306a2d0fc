// The element types of tensors, and one table of their traits.
#pragma once

#include <array>
#include <cstdint>

namespace espalier {

/// A graph has only the first two. The reference backend may hold Float32 tensors in doubles.
enum class DType { Float32, Int32, Bf16, F16, Level8, Level16 };

struct DTypeTraits {
    int64_t bytes;
    /// As C and CUDA name it.
    const char* cName;
    /// A pixel's level stands for itself times this, from 0 to 1.
    float unit = 1;
};

constexpr DTypeTraits traitsOf(DType type) {
    return std::array<DTypeTraits, 6>{{{4, "float"},
                                       {4, "int32_t"},
                                       {2, "uint16_t"},
                                       {2, "uint16_t"},
                                       {1, "uint8_t", 1.F / UINT8_MAX},
                                       {2, "uint16_t", 1.F / UINT16_MAX}}}[static_cast<std::size_t>(type)];
}

}  // namespace espalier
