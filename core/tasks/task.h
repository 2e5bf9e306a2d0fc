// What a task must define: its target, its loss, its prediction, its metrics, its baselines and its reports.
//
// Each file NAME.cpp in the folder `definitions` defines the function NAMETask(), and is found by the build.
#pragma once

#include <algorithm>
#include <map>
#include <memory>

#include "core/graph/composites.h"
#include "core/tasks/judge.h"
#include "core/tasks/target.h"

namespace espalier {

/// One output of a network, with what it should equal.
struct Head {
    TargetSchema target;
    /// Scores for classes, or numbers in the unit that the network learns. `truth` may be none.
    Tensor output, truth;
    /// Of a forecast: that of its window, [N, 1].
    Tensor spread;
};

/// A figure that is a total over samples and a finishing function, so that batches and ranks just add totals.
struct Metric {
    /// In JSON, in CSV headings and in training.monitor.
    std::string name;
    /// Within a sentence, as in "Validation accuracy".
    std::string title;
    /// The name of its total, which checkpoints store.
    std::string total;
    /// The batch's part of the total: a scalar, or a list for a metric with `finishList`.
    Tensor (*sum)(const Head& head);
    /// From the total divided by the number of samples.
    double (*finish)(double mean, const TargetSchema& target) = [](double mean, const TargetSchema&) {
        return mean;
    };
    /// From the totals of a list, whose names end with a dot and their index.
    double (*finishList)(std::span<const double> totals) = nullptr;
    bool higherIsBetter = false;
    /// It lies from 0 to 1, and is shown in per cent.
    bool isShare = false;

    /// "97.50%" or "0.7123"
    std::string text(double value) const;
};

/// A loss that comes with a task. It joins the catalogue of layers.
struct TaskLoss {
    std::string type, help;
    /// Of each value of the network's output.
    Tensor (*of)(Tensor output, Tensor truth);
    /// Takes that output to the target's terms.
    Tensor (*inverseLink)(Tensor output);
};

/// How a reader takes the cells of a target. Faults tell normal samples from others, and only score a
/// network.
enum class TargetCells { None, Labels, Numeric, Tags, Annotations, Faults };

/// One sample as a network has scored it. All is in the unit that the network learns.
struct ScoredSample {
    std::span<const float> output, truth;
    /// The model's, for two classes.
    std::optional<double> threshold;
    /// Empty, or a number for each of the target's values, in its own unit.
    std::span<const double> constant;
};

/// What a report says beyond the score.
struct TaskReport {
    Json json = Json::object();
    /// A line or a few. May be empty.
    std::string summary;
    /// Under headings: a narrow one for a terminal, and a full one. Both may be empty.
    TextRows brief, table;
};

/// One number that sums up a prediction, for a plot.
struct PointAnswer {
    double value;
    /// For a class, its probability.
    std::optional<double> chance;
};

class Task {
public:
    /// Which of the window's pages shows its results.
    enum class Page { Categorical, Numeric, Tagged, Scenes, Forecasts, Anomalies };

    virtual ~Task() = default;

    /// In data.task, and in checkpoints.
    virtual std::string name() const = 0;
    virtual Page page() const = 0;

    // The target.
    virtual TargetCells targetCells() const = 0;
    /// Why it cannot learn a column of numbers from `least` up, as the end of a sentence. Empty if it can.
    virtual std::string objectionTo(double /*least*/) const { return {}; }
    /// Sets the origin and the scale of a column of numbers from its training values.
    virtual void fitScale(ColumnSchema& /*column*/, std::span<const double> /*values*/) const {}
    /// Whether the output is the target itself, scaled. It can then be a change to the last value, or a
    /// logarithm.
    virtual bool isLinear() const { return false; }
    virtual Tensor targetInput(Graph& graph, const TargetSchema& target) const = 0;

    // Losses, by their types of layer.
    virtual std::string defaultLoss() const = 0;
    virtual std::optional<TaskLoss> ownLoss() const { return {}; }
    virtual bool suitsLoss(const std::string& type, const TargetSchema& target) const = 0;
    /// The loss that applies this last activation itself, for an output of that shape.
    virtual std::string lossInsteadOf(const std::string& activation, const Shape& output,
                                      const TargetSchema& target) const = 0;

    // The prediction, as operations.
    /// The head's output, given the layer that the user calls the output.
    virtual Tensor outputFrom(Tensor layer) const { return layer; }
    virtual Tensor prediction(Tensor output, const TargetSchema& target) const = 0;
    /// An activation map explains the sum of this.
    virtual Tensor explained(Tensor output) const { return output; }

    // Predictions in files and exports.
    /// The headings of a CSV file, for `width` values in a prediction.
    virtual Names predictionColumns(const TargetSchema& target, int64_t width) const = 0;
    /// The cells that come before the values.
    virtual Names decisionCells(std::span<const double> /*prediction*/, const TargetSchema& /*target*/,
                                std::optional<double> /*threshold*/) const {
        return {};
    }
    virtual PointAnswer pointAnswer(std::span<const double> prediction,
                                    std::optional<double> threshold) const = 0;
    /// The name of an export's output, and what that holds.
    virtual std::string outputPort() const = 0;
    virtual std::string outputHelp() const = 0;

    // Judging.
    /// The first is the one that curves show.
    virtual const std::vector<Metric>& metrics() const = 0;
    virtual void addOutcome(Outcomes& outcomes, const ScoredSample& sample,
                            const TargetSchema& target) const = 0;
    /// `errors` are for the outcomes' rows.
    virtual Standing standingOf(std::span<const double> errors, const Outcomes& outcomes) const = 0;
    /// Both outcomes are the network's. All arguments must outlive the result.
    virtual std::unique_ptr<Judge> judge(const TargetSchema& target, const Outcomes& training,
                                         const Outcomes& held) const = 0;
    virtual TaskReport report(const Outcomes& outcomes, const TargetSchema& target) const = 0;
    /// How bad `count` of the outcomes are, from `first`. A column's importance is what shuffling it adds to
    /// this.
    virtual double badness(const Outcomes& outcomes, size_t first, size_t count) const = 0;
    /// As in "RMSE added".
    virtual std::string importanceTitle() const = 0;
};

/// In the order of their files' names.
const std::vector<const Task*>& taskCatalogue();
/// Each is null if there is none of that name.
const Task* findTask(std::string_view name);
const Metric* findMetric(std::string_view name);
/// Those that read a target.
Names taskNames();
Names metricNames();

/// For a task in which a sample may have several labels: each is given if its probability is above this.
constexpr double kLabelThreshold = 0.5;

/// The index of the likeliest class, or for two classes and a threshold, of the second if it is above that.
template <class Real>
int32_t chosenClass(std::span<const Real> chances, std::optional<double> threshold) {
    if (threshold) return chances[1] > *threshold ? 1 : 0;
    return static_cast<int32_t>(std::ranges::max_element(chances) - chances.begin());
}

}  // namespace espalier
