// Prepares the operands of products: narrows them to 16 bits, and lays out a convolution's patches.
#pragma once

#include "gpu/lowering/lowering.h"

namespace espalier::gpu {

/// Tensor cores round to tf32 by themselves, from floats.
constexpr int64_t bytesOf(Precision precision) {
    return precision == Precision::Bf16 || precision == Precision::F16 ? 2 : 4;
}

/// Room for values in the format of the products. Floats need none.
std::span<std::byte> roomToNarrow(int64_t count, Lowering& to);
/// Where the values are, in that format.
Region narrowed(std::span<const float> values, std::span<std::byte> room, Lowering& to);
Region narrowed(std::span<const float> values, Lowering& to);

/// The matrix with a row [group, tap, channel in the group] for each position of a window.
struct Unfolding {
    std::span<const float> source;
    Window window;
    /// Both have the source's channels.
    Plane from, positions;
    /// The source is a convolution's output, and the positions are its image's pixels.
    bool reversed;
};

/// Writes `count` of its rows, from `first`.
void addUnfolding(const Unfolding& unfolding, int64_t first, int64_t count, std::span<std::byte> room,
                  Lowering& to);

}  // namespace espalier::gpu
