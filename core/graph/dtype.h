// The element types of tensors, and one table of their traits.
#pragma once

#include <array>
#include <cstdint>

namespace espalier {

/// The reference backend may hold Float32 tensors in doubles.
enum class DType { Float32, Int32 };

struct DTypeTraits {
    int64_t bytes;
    /// As C and CUDA name it.
    const char* cName;
};

constexpr DTypeTraits traitsOf(DType type) {
    return std::array<DTypeTraits, 2>{{{4, "float"}, {4, "int32_t"}}}[static_cast<std::size_t>(type)];
}

}  // namespace espalier
