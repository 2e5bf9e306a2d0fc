#include "core/train/replay.h"

#include <algorithm>
#include <cmath>

#include "core/model/precomputed.h"
#include "core/project/network/frozen_prefix.h"
#include "core/project/network/lowering.h"
#include "core/train/fork.h"

namespace espalier {

Integers replayedSteps(const RunRecord& run) {
    constexpr int64_t kMostFrames = 80, kMostValues = 100'000'000;
    const int64_t parameters = lowerNetwork(run.project, run.schema, Mode::Training).parameters();
    const int64_t frames = std::clamp<int64_t>(kMostValues / (parameters + 1), 2, kMostFrames);
    Integers steps;
    for (int64_t frame = 0; frame < frames && run.step() > 0; ++frame) {
        const int64_t step = 1 + (run.step() - 1) * frame * frame / ((frames - 1) * (frames - 1));
        if (steps.empty() || step > steps.back()) steps.push_back(step);
    }
    return steps;
}

void replay(const RunRecord& run, const Dataset& dataset, const OnProgress& onProgress,
            const std::function<void(int64_t step, NamedArrays weights)>& take) {
    if (!dataset.change.empty())
        throw Error("the data has changed since this run, so it cannot be replayed.");
    const Device& used = run.progress.device;
    const Device device = used.type == DeviceType::Cuda && used.gpu->isInstalled() ? used : used.cpu();
    const NamedArrays start = startOf(run.project, dataset).weights;
    const NamedArrays frozen = frozenWeightsOf(run.project, dataset.binding.schema, start);
    const TrainingFeed feed(run.project, dataset.forTraining(), frozen, device, [&](double) {
        if (onProgress) onProgress(0);
    });
    Stepper stepper(run.project, feed.data(), device.open());
    stepper.startFrom(start);
    const Numbers losses = run.progress.losses();
    int64_t done = 0;
    for (const int64_t wanted : replayedSteps(run)) {
        while (done < wanted) {
            stepper.take(done++);
            if (done % stepper.stepsPerEpoch() == 0)
                stepper.react({losses.begin(), losses.begin() + std::min(done / stepper.stepsPerEpoch(),
                                                                         std::ssize(losses))});
            if (onProgress) onProgress(static_cast<double>(done) / static_cast<double>(run.step()));
        }
        NamedArrays weights = stepper.weights();
        weights.insert(frozen.begin(), frozen.end());
        take(done, std::move(weights));
    }
}

}  // namespace espalier
