#include "core/sweep/side_by_side.h"

#include <algorithm>
#include <atomic>
#include <future>

namespace espalier {

void runSideBySide(size_t runs, const Device& device, double bytesOfStep,
                   const std::function<bool()>& mustStop, const SharedWork& work) {
    constexpr double kBytesOfAllSteps = 2e9;
    const Device whole = device.resolved();
    const size_t fitting = std::min(runs, static_cast<size_t>(kBytesOfAllSteps / bytesOfStep));
    const size_t width = whole.type == DeviceType::Cuda ? 1 : std::clamp<size_t>(fitting, 1, whole.threads);
    Device share = device;
    share.threads = whole.threads / static_cast<int>(width);
    std::atomic<size_t> next = 0;
    std::atomic<bool> failed = false;
    const std::function<bool()> isOver = [&] { return failed || mustStop(); };
    const auto serve = [&] {
        try {
            for (size_t run = next++; run < runs && !isOver(); run = next++) work(run, share, isOver);
        } catch (...) {
            failed = true;
            throw;
        }
    };
    std::vector<std::future<void>> workers(width);
    for (std::future<void>& worker : workers) worker = std::async(std::launch::async, serve);
    for (std::future<void>& worker : workers) worker.get();
}

}  // namespace espalier
