// Counter-based random numbers and hashes that give the same bits on every machine.
#pragma once

#include <array>
#include <cmath>
#include <numbers>
#include <string_view>
#include <utility>

#include "core/base/types.h"

namespace espalier {

/// Folds `value` into `key` with the SplitMix64 finaliser.
constexpr uint64_t mix(uint64_t key, uint64_t value) {
    uint64_t bits = (key ^ (key >> 32)) * 0xd6e8feb86659fd93ULL + (value + 1) * 0x9e3779b97f4a7c15ULL;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9ULL;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebULL;
    return bits ^ (bits >> 31);
}

/// FNV-1a. Unlike std::hash, it may be stored.
constexpr uint64_t hashBytes(std::string_view bytes) {
    uint64_t hash = 0xcbf29ce484222325ULL;
    for (const char byte : bytes) hash = (hash ^ static_cast<uint8_t>(byte)) * 0x100000001b3ULL;
    return hash;
}

/// The input of op::Random: the seed, the step's two halves, and the position of the first sample.
using RandomCounter = std::array<int32_t, 4>;

constexpr RandomCounter randomCounter(int64_t seed, int64_t step, int32_t firstSample = 0) {
    return {static_cast<int32_t>(seed), static_cast<int32_t>(step), static_cast<int32_t>(step >> 32),
            firstSample};
}

constexpr uint64_t sampleKey(const int32_t* counter, uint64_t stream, int64_t sample) {
    return mix(mix(mix(mix(stream, counter[0]), counter[1]), counter[2]), counter[3] + sample);
}

/// Uniform in [0, 1). It uses 32-bit steps only, so that loops over `element` vectorise.
constexpr float uniformAt(uint64_t key, uint32_t element) {
    uint32_t bits = element + static_cast<uint32_t>(key);
    bits = (bits ^ (bits >> 16)) * 0x85ebca6bU;
    bits = (bits ^ (bits >> 13) ^ static_cast<uint32_t>(key >> 32)) * 0xc2b2ae35U;
    bits = (bits ^ (bits >> 16)) * 0x85ebca6bU;
    bits = (bits ^ (bits >> 13)) * 0xc2b2ae35U;
    return static_cast<float>(static_cast<int32_t>(bits >> 8)) * 0x1p-24F;
}

/// A sequence for work on the host: starting weights, shuffles and made-up data.
class RandomSequence {
public:
    explicit RandomSequence(uint64_t key) : key_(key) {}

    uint64_t bits() { return mix(key_, position_++); }
    int64_t below(int64_t limit) { return static_cast<int64_t>(bits() % limit); }
    double uniform() { return static_cast<double>(bits() >> 11) * 0x1p-53; }

    double normal() {
        const double radius = std::sqrt(-2 * std::log(1 - uniform()));
        return radius * std::cos(2 * std::numbers::pi * uniform());
    }

    template <class T>
    void shuffle(std::vector<T>& values) {
        for (int64_t size = std::ssize(values); size > 1; --size)
            std::swap(values[size - 1], values[below(size)]);
    }

private:
    uint64_t key_;
    uint64_t position_ = 0;
};

}  // namespace espalier
