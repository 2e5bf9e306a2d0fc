#include "core/tasks/numeric_task.h"

#include <cfloat>

#include "core/tasks/number_figures.h"

namespace espalier {
namespace {

/// In the target's errorUnit(), with the values of one sample averaged.
Tensor sumSquaredErrors(const Head& head) {
    const TargetSchema& target = head.target;
    const double unit = target.errorUnit();
    Tensor error;
    if (target.units().empty()) {
        error = head.output - head.truth;
    } else if (target.columns.front().logarithmic) {
        error = (target.task->prediction(head.output, target) - target.task->prediction(head.truth, target)) *
                (1 / unit);
    } else {
        error = (head.output - head.truth) *
                perColumn(*head.output.graph, target.columns,
                          [&](const ColumnSchema& column) { return column.scale / unit; });
    }
    return sumAll(error * error) * (1 / static_cast<double>(elementCount(error.shape())));
}

class NumberJudge : public Judge {
public:
    NumberJudge(const TargetSchema& target, const Outcomes& training, const Outcomes& held)
        : target_(target), training_(training), held_(held) {
        if (held.truth.empty() || target.units().empty()) return;
        if (target.columns.front().logarithmic) error_ = ErrorKind::Factor;
        if (target.hasSeveralColumns()) error_ = ErrorKind::Relative;
    }

    Measure measure() const override {
        if (error_ == ErrorKind::Factor)
            return {.title = "Typical factor",
                    .reason = "The target has a long tail, so this goes by the factor by which a prediction "
                              "is typically off.",
                    .isFactor = true};
        if (error_ == ErrorKind::Relative)
            return {
                .title = "Relative RMSE",
                .reason = "The targets may differ in unit, so each one's errors are divided by its spread.",
                .replacesMetric = true};
        return {"RMSE"};
    }

    SampleErrors errorsOf(const Outcomes& outcomes, const Outcomes& /*training*/) const override {
        return error_ == ErrorKind::Plain ? SampleErrors{outcomes.errors, outcomes.errors}
                                          : errorsOfValues(outcomes.predicted, outcomes);
    }

    /// Each measure gets the constant that suits it.
    SampleErrors errorsOfConstant() const override {
        if (error_ == ErrorKind::Plain) return {held_.errorsOfConstant, held_.errorsOfConstant};
        Numbers values(held_.truth.size());
        for (size_t index = 0; index < values.size(); ++index)
            values[index] = error_ == ErrorKind::Factor ? target_.columns.front().unscaled(0)
                                                        : training_.means[index % held_.width];
        return {held_.errorsOfConstant, errorsOfValues(values, held_).judged};
    }

    SampleErrors errorsOfRepeating(std::span<const float> learnt) const override {
        Numbers values(learnt.size());
        for (size_t index = 0; index < values.size(); ++index) {
            const size_t column = index % held_.width;
            values[index] = std::isnan(learnt[index])
                                ? training_.means[column]
                                : target_.columns[column % target_.columns.size()].unscaled(learnt[index]);
        }
        return errorsOfValues(values, held_);
    }

    Standing standingOf(const SampleErrors& errors, const Outcomes& outcomes) const override {
        Standing standing = target_.task->standingOf(errors.scored, outcomes);
        const auto [value, low, high] = standing.leading = rmseOf(errors.judged, outcomes.groups);
        if (error_ == ErrorKind::Factor) standing.leading = {std::exp(value), std::exp(low), std::exp(high)};
        return standing;
    }

private:
    enum class ErrorKind { Plain, Factor, Relative };

    /// `values` are laid out as the outcomes' truth.
    SampleErrors errorsOfValues(const Numbers& values, const Outcomes& outcomes) const {
        SampleErrors errors{Numbers(outcomes.rows.size()), Numbers(outcomes.rows.size())};
        const auto width = static_cast<double>(outcomes.width);
        for (size_t index = 0; index < values.size(); ++index) {
            const double square = std::pow(values[index] - outcomes.truth[index], 2);
            const double spread =
                training_.spreads[index % outcomes.width] / static_cast<double>(training_.rows.size());
            double judged = square;
            if (error_ == ErrorKind::Factor)
                judged = std::pow(std::log(values[index] / outcomes.truth[index]), 2);
            if (error_ == ErrorKind::Relative && spread > 0) judged = square / spread;
            errors.scored[index / outcomes.width] += square / width;
            errors.judged[index / outcomes.width] += judged / width;
        }
        return errors;
    }

    const TargetSchema& target_;
    const Outcomes &training_, &held_;
    ErrorKind error_ = ErrorKind::Plain;
};

}  // namespace

Tensor NumericTask::targetInput(Graph& graph, const TargetSchema& target) const {
    return input(graph, target.field, withBatch(target.shape));
}

bool NumericTask::suitsLoss(const std::string& type, const TargetSchema& /*target*/) const {
    const auto isAnothers = [&](const Task* other) { return other->defaultLoss() == type; };
    return type == defaultLoss() || std::ranges::none_of(taskCatalogue(), isAnothers);
}

/// Numbers that are not scaled may be probabilities.
std::string NumericTask::lossInsteadOf(const std::string& activation, const Shape& /*output*/,
                                       const TargetSchema& target) const {
    if (std::ranges::any_of(target.columns, &ColumnSchema::isScaled)) return defaultLoss();
    if (activation == "sigmoid") return "binary_cross_entropy";
    return target.shape.size() == 1 && target.shape[0] > 1 ? "softmax_cross_entropy" : defaultLoss();
}

Tensor NumericTask::prediction(Tensor output, const TargetSchema& target) const {
    if (target.units().empty() || target.needsDoubles()) return output;
    const bool logarithmic = target.columns.front().logarithmic;
    const Tensor learnt = logarithmic ? clamp(output, -kWidestLog, kWidestLog) : output;
    const Tensor value = learnt * perColumn(*output.graph, target.columns, &ColumnSchema::scale) +
                         perColumn(*output.graph, target.columns, &ColumnSchema::origin);
    if (target.calibration.stopsAtZero) return map(Function::Relu, {value});
    return logarithmic ? exp(value) : value;
}

Names NumericTask::predictionColumns(const TargetSchema& target, int64_t width) const {
    if (width == 1) return {"prediction"};
    Names headings;
    for (int64_t index = 0; index < width; ++index)
        headings.push_back("prediction_" +
                           (target.hasSeveralColumns() ? target.columns[index].name : std::to_string(index)));
    return headings;
}

const std::vector<Metric>& NumericTask::metrics() const {
    const auto finish = [](double mean, const TargetSchema& target) {
        return std::sqrt(mean) * target.errorUnit();
    };
    static const std::vector<Metric> kMetrics{{.name = "rmse",
                                               .title = "RMSE",
                                               .total = "squared_error",
                                               .sum = sumSquaredErrors,
                                               .finish = finish}};
    return kMetrics;
}

void NumericTask::addOutcome(Outcomes& outcomes, const ScoredSample& sample,
                             const TargetSchema& target) const {
    const auto count = static_cast<double>(outcomes.errors.size() + 1),
               width = static_cast<double>(outcomes.width);
    for (std::vector<double>* sums : {&outcomes.means, &outcomes.spreads, &outcomes.misses})
        sums->resize(sample.output.size());
    double squares = 0, sizes = 0, ofConstant = 0;
    for (size_t index = 0; index < sample.output.size(); ++index) {
        double predicted = sample.output[index], truth = sample.truth[index];
        if (!target.units().empty()) {
            const ColumnSchema& column = target.columns[index % target.columns.size()];
            predicted = column.unscaled(predicted);
            truth = column.unscaled(truth);
            // A true 0 was rounded to a float after scaling, and would come back as 6e-8 of the origin.
            if (!column.logarithmic && std::abs(truth) <= FLT_EPSILON * std::abs(column.origin)) truth = 0;
        }
        const double miss = predicted - truth;
        squares += miss * miss;
        sizes += std::abs(miss);
        if (!sample.constant.empty()) ofConstant += std::pow(sample.constant[index] - truth, 2);
        const double step = truth - outcomes.means[index];
        outcomes.means[index] += step / count;
        outcomes.spreads[index] += step * (truth - outcomes.means[index]);
        outcomes.misses[index] += miss * miss;
        if (outcomes.width > Outcomes::kWidestKept && !target.isForecast()) continue;
        outcomes.predicted.push_back(predicted);
        outcomes.truth.push_back(truth);
    }
    if (!std::isfinite(squares))
        throw Error("the model gives no number for some samples, so it cannot be scored.");
    outcomes.errors.push_back(squares / width);
    outcomes.errorsOfConstant.push_back(ofConstant / width);
    outcomes.meanAbsoluteError += (sizes / width - outcomes.meanAbsoluteError) / count;
}

Standing NumericTask::standingOf(std::span<const double> errors, const Outcomes& outcomes) const {
    const Estimate rmse = rmseOf(errors, outcomes.groups);
    return {rmse, rmse};
}

std::unique_ptr<Judge> NumericTask::judge(const TargetSchema& target, const Outcomes& training,
                                          const Outcomes& held) const {
    return std::make_unique<NumberJudge>(target, training, held);
}

TaskReport NumericTask::report(const Outcomes& outcomes, const TargetSchema& target) const {
    TaskReport report{{{"mae", outcomes.meanAbsoluteError}, {"r2", rSquaredOf(outcomes)}},
                      fitText(outcomes, target)};
    if (const std::optional<Intervals>& intervals = target.calibration.intervals;
        intervals && !outcomes.low.empty()) {
        const auto [coverage, width] = coverageOf(outcomes);
        report.json.update(
            {{"coverage", coverage}, {"interval_level", intervals->level}, {"interval_width", width}});
        report.summary += fmt::format(
            "\nThe {} intervals{} hold {:.1f}% of these true values. They were set on the validation "
            "samples.",
            intervals->levelText(),
            target.hasSeveralColumns() ? "" : fmt::format(", {} wide on average,", figureText(width)),
            100 * coverage);
    }
    if (!target.hasSeveralColumns()) return report;
    for (const auto& [rmse, meanAbsoluteError, rSquared] : figuresByTarget(outcomes)) {
        Json& targets = report.json["targets"];
        targets.push_back({{"name", target.columns[targets.size()].name},
                           {"rmse", rmse.value},
                           {"interval", {rmse.low, rmse.high}},
                           {"mae", meanAbsoluteError},
                           {"r2", rSquared}});
    }
    return report;
}

double NumericTask::badness(const Outcomes& outcomes, size_t first, size_t count) const {
    return rmseOf(std::span(outcomes.errors).subspan(first, count)).value;
}

}  // namespace espalier
