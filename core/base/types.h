// Short names for the types that every folder uses.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace espalier {

using std::int32_t;
using std::int64_t;
using std::size_t;
using std::uint32_t;
using std::uint64_t;
using std::uint8_t;

using Path = std::filesystem::path;
using Names = std::vector<std::string>;
using Integers = std::vector<int64_t>;
using Numbers = std::vector<double>;
/// Indices of samples.
using Rows = std::vector<int32_t>;
/// A height and a width.
using Size2d = std::array<int64_t, 2>;
/// The first index, and the one past the last.
using IndexRange = std::array<int64_t, 2>;

constexpr int64_t divideUp(int64_t value, int64_t divisor) { return (value + divisor - 1) / divisor; }
constexpr int64_t roundUp(int64_t value, int64_t multiple) { return divideUp(value, multiple) * multiple; }

}  // namespace espalier
