// What a sweep has found so far, and the files in which its folder keeps that.
#pragma once

#include <limits>

#include "core/base/json.h"
#include "core/project/project.h"
#include "core/tasks/task.h"

namespace espalier {

/// Over a trial's runs. The deviation is NaN for a single one.
struct Spread {
    double mean = std::numeric_limits<double>::quiet_NaN();
    double deviation = std::numeric_limits<double>::quiet_NaN();
};

struct Trial {
    /// From the best to the worst. A dropped one was too weak to be trained to its end.
    enum class State { Finished, Unfinished, Dropped, Failed };

    /// From 1.
    int64_t number;
    std::vector<Value> values;
    State state = State::Unfinished;
    int64_t parameters = 0;
    /// How many rounds of halving it has ended, and the most epochs of its runs by then.
    int64_t rounds = 0, epochs = 0;
    /// Of the validation set, at each run's best epoch.
    Spread loss, metric;
    std::string failure;

    std::string stateText() const;
};

struct SweepResults {
    Names keys;
    /// Null if trials are ranked by their loss.
    const Metric* metric = nullptr;
    std::vector<Trial> trials;
    /// Findings about the data that flatter all scores.
    Names cautions;
    bool finished = false;
    /// Of the data's content.
    uint64_t fingerprint = 0;

    /// By the metric, since a trial's settings may change what its loss means.
    const Spread& scoreOf(const Trial& trial) const { return metric == nullptr ? trial.loss : trial.metric; }
    bool higherIsBetter() const { return metric != nullptr && metric->higherIsBetter; }
    bool isShare() const { return metric != nullptr && metric->isShare; }
    std::string scoreName() const { return metric == nullptr ? "loss" : metric->name; }
    /// "91.20% ± 0.35"
    std::string scoreText(const Trial& trial) const;
    /// Those that came furthest go first, and among them the best.
    std::vector<const Trial*> ranked() const;
    /// Null until one has finished.
    const Trial* best() const;
    /// Whether some trial has come further in `other`.
    bool lagsBehind(const SweepResults& other) const;
};

Json jsonOf(const SweepResults& results);

/// The project as it was when the sweep began.
Path sweptProjectFile(const Path& folder);
Path bestProjectFile(const Path& folder);
bool isSweepFolder(const Path& folder);
void saveResults(const SweepResults& results, const Path& folder);
SweepResults loadResults(const Path& folder);

}  // namespace espalier
