#include "core/steps/benchmark.h"

#include <algorithm>
#include <chrono>

namespace espalier {

Timing timeSteps(const Project& project, const TrainingData& data, const OpenBackend& open, double seconds) {
    const auto start = std::chrono::steady_clock::now();
    const auto now = [&] {
        return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    };
    Stepper stepper(project, data, open());
    // Asking also waits for a device that runs behind.
    const auto requireUpdates = [&] {
        if (stepper.backend().refusedSteps() > 0)
            throw Error("the loss turned NaN, so no update was timed. Lower the learning rate.");
    };
    const int64_t batch = stepper.take(0);
    requireUpdates();
    const double first = now();

    int64_t step = 0;
    const auto timeOneOf = [&](int64_t count) {
        const double before = now();
        for (int64_t done = 0; done < count; ++done) {
            // An epoch's last batch is usually short, and would flatter the time.
            if (++step % stepper.stepsPerEpoch() == stepper.stepsPerEpoch() - 1) ++step;
            stepper.take(step);
        }
        requireUpdates();
        return (now() - before) / static_cast<double>(count);
    };
    timeOneOf(2);
    const auto count = std::max<int64_t>(1, static_cast<int64_t>(0.2 / timeOneOf(2)));
    std::vector<double> blocks;
    for (const double deadline = now() + seconds; blocks.size() < 3 || now() < deadline;)
        blocks.push_back(timeOneOf(count));
    std::ranges::sort(blocks);
    return {first, (blocks[blocks.size() / 2] + blocks[(blocks.size() - 1) / 2]) / 2, batch};
}

}  // namespace espalier
