// Prints how many multiply-adds a second all cores manage when nothing is loaded or stored.
#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <thread>
#include <vector>

#include <fmt/format.h>

#include "core/base/cores.h"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tests/bench/peak.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace espalier::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Returns how many it did. `sink` keeps the compiler from dropping them.
double multiplyAndAdd(std::atomic<float>& sink) {
    constexpr int kRounds = 20'000'000;
    const hn::CappedTag<float, 16> d;
    const auto factor = hn::Set(d, sink.load());
    std::array<hn::Vec<decltype(d)>, 12> sums;
    for (auto& sum : sums) sum = hn::Set(d, sink.load());
    for (int round = 0; round < kRounds; ++round) {
#pragma GCC unroll 12
        for (size_t index = 0; index < 12; ++index) sums[index] = hn::MulAdd(factor, factor, sums[index]);
    }
    for (const auto& sum : sums) sink = hn::GetLane(sum);
    return static_cast<double>(sums.size() * hn::Lanes(d)) * kRounds;
}

}  // namespace espalier::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace espalier {

HWY_EXPORT(multiplyAndAdd);

double rateOfAllCores() {
    std::atomic<float> sink = 0;
    std::atomic<double> done = 0;
    const auto start = std::chrono::steady_clock::now();
    std::vector<std::thread> threads(availableCores());
    for (std::thread& thread : threads)
        thread = std::thread([&] { done += HWY_DYNAMIC_DISPATCH(multiplyAndAdd)(sink); });
    for (std::thread& thread : threads) thread.join();
    return done / std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace espalier

int main() {
    double best = 0;
    for (int attempt = 0; attempt < 20; ++attempt) best = std::max(best, espalier::rateOfAllCores());
    fmt::print("{}\n", best);
}
#endif
