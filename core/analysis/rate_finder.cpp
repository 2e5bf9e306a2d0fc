#include "core/analysis/rate_finder.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/model/device_choice.h"
#include "core/model/precomputed.h"
#include "core/project/network/frozen_prefix.h"

namespace espalier {
namespace {

constexpr int kRateSteps = 140;
constexpr size_t kNeighbours = 4;

double rateAt(size_t step) { return std::pow(10, -6 + 7 * static_cast<double>(step) / kRateSteps); }

Numbers lossesOn(const Device& device, const Project& project, const Dataset& dataset,
                 const NamedArrays& start, const OnProgress& onProgress) {
    const TrainingFeed feed(project, dataset.forTraining(),
                            frozenWeightsOf(project, dataset.binding.schema, start), device, onProgress);
    device.verifyTraining(project, feed.data());
    Stepper stepper(project, feed.data(), device.open());
    stepper.startFrom(start);
    Numbers losses;
    double worstAtFirst = 0;
    for (int step = 0; step <= kRateSteps; ++step) {
        if (onProgress) onProgress(static_cast<double>(step) / kRateSteps);
        stepper.backend().setTotals({});
        stepper.take(step, rateAt(step));
        if (stepper.backend().refusedSteps() > 0) break;
        const double loss = scoreOf(stepper.backend().totals(), stepper.schema()).loss;
        if (step < kRateSteps / 7) worstAtFirst = std::max(worstAtFirst, std::abs(loss));
        if (loss > 4 * worstAtFirst) break;
        if (step > 0) losses.push_back(loss);  // A step's loss tells of the step before it.
    }
    return losses;
}

}  // namespace

RateSweep sweepRates(const Project& project, const Dataset& dataset, const NamedArrays& start,
                     const Device& device, const OnProgress& onProgress) {
    Numbers raw;
    const bool isLong = mayRepayGpu(device, project, dataset.forTraining(), kRateSteps);
    (isLong ? device : device.forShortJob())
        .withFallback(
            [&](const Device& chosen) { raw = lossesOn(chosen, project, dataset, start, onProgress); },
            [](const std::string&) {});
    RateSweep sweep;
    for (size_t step = 0; step < raw.size(); ++step) {
        const std::span near(&raw[step - std::min(step, kNeighbours)],
                             raw.data() + std::min(raw.size(), step + kNeighbours + 1));
        sweep.rates.push_back(rateAt(step));
        sweep.losses.push_back(std::reduce(near.begin(), near.end()) / static_cast<double>(near.size()));
    }
    if (raw.empty()) return sweep;
    const auto least = std::ranges::min_element(sweep.losses);
    if (*least > sweep.losses.front() - 0.05 * std::abs(sweep.losses.front())) return sweep;
    const double rate = sweep.rates[least - sweep.losses.begin()] / 10,
                 unit = std::pow(10, -std::floor(std::log10(rate)));
    sweep.suggestion = std::round(rate * unit) / unit;
    return sweep;
}

}  // namespace espalier
