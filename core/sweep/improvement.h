// Improve: a search for better designs near a project's own, within a given time. It trains in memory, and
// never reads the test set.
#pragma once

#include "core/analysis/outcomes.h"
#include "core/data/dataset.h"
#include "core/sweep/variation.h"

namespace espalier {

struct Design {
    /// From 1, which is the project as it was.
    int64_t number = 0;
    Variation variation;
    int64_t parameters = 0;
    /// At its best epoch.
    Score validation;
    /// It had too little time for all its steps.
    bool wasHurried = false;
    /// None for the project as it was, or if that could not be trained.
    std::optional<Lead> lead;

    std::string remark() const;
};

struct Improvement {
    std::shared_ptr<const DesignSpace> space;
    const Metric* metric = nullptr;
    /// Those that were trained to their end, the best first, by the figure that the project monitors.
    std::vector<Design> designs;
    /// Findings about the data that flatter all scores.
    Names cautions;
    double secondsLeft = 0;

    /// Those that no smaller design beats, the best first, and among them the project as it was.
    std::vector<Design> bestForEachSize() const;
    Project projectOf(const Design& design) const { return space->projectOf(design.variation); }
};

struct ImprovementListener {
    /// Asked between steps, on any thread.
    std::function<bool()> mustStop = [] { return false; };
    /// Called a few times a second, on any thread, but one at a time.
    std::function<void(const Improvement&)> onNews = [](const Improvement&) {};
};

/// Throws if the project's network is unsound, or has no validation set to be judged on.
Improvement improve(const Project& project, const Dataset& dataset, const Device& device, double seconds,
                    const ImprovementListener& listener = {});

}  // namespace espalier
