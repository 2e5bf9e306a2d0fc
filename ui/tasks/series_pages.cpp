// The pages of forecasts and of anomalies.
#include "ui/common/wording.h"
#include "ui/tasks/number_page.h"

namespace espalier::ui {
namespace {

class ForecastTaskPage : public NumberPage {
public:
    QString targetText(const TargetSchema& target) const override {
        return tr(" for %1 ahead").arg(text(counted(target.shape[0], "step")));
    }
    QString subjectName(int subject, const Outcomes& /*outcomes*/,
                        const TargetSchema& /*target*/) const override {
        return tr("Step %1").arg(subject + 1);
    }

    OutcomeCells cellsOf(const Outcomes& outcomes, size_t index,
                         const TargetSchema& /*target*/) const override {
        const auto endsOf = [&](const Numbers& all) {
            return firstAndLast(std::span(all).subspan(index * outcomes.width, outcomes.width));
        };
        return {endsOf(outcomes.truth), endsOf(outcomes.predicted),
                numberText(std::sqrt(outcomes.errors[index]))};
    }
    Answer answerOf(const TargetSchema& /*target*/, std::optional<double> /*threshold*/,
                    std::span<const double> values) const override {
        return {firstAndLast(values)};
    }

private:
    static QString firstAndLast(std::span<const double> steps) {
        return numberText(steps.front(), 5) + (steps.size() > 1 ? " … " + numberText(steps.back(), 5) : "");
    }
};

class AnomalyTaskPage : public NumberPage {
public:
    QString labelOf(std::span<const float> learnt, const TargetSchema& /*target*/) const override {
        return learnt[0] == Fault::kUnknown ? QString() : nameOf(learnt[0] == Fault::kPresent);
    }
    QString measureHeading() const override { return tr("Score"); }

    OutcomeCells cellsOf(const Outcomes& outcomes, size_t index, const TargetSchema& target) const override {
        const auto fault = static_cast<float>(outcomes.truth[index]);
        const double score = outcomes.errors[index];
        const std::optional<Alarm>& alarm = target.calibration.alarm;
        return {labelOf({&fault, 1}, target), alarm ? nameOf(score > alarm->limit) : QString(),
                numberText(score),
                alarm && fault != Fault::kUnknown && (score > alarm->limit) != (fault == Fault::kPresent)};
    }
    Tile tileOf(const Outcomes& outcomes, size_t index, const TargetSchema& target,
                QImage picture) const override {
        return {std::move(picture), answerOf(target, {}, {&outcomes.errors[index], 1}).words};
    }
    Answer answerOf(const TargetSchema& target, std::optional<double> /*threshold*/,
                    std::span<const double> values) const override {
        const std::optional<Alarm>& alarm = target.calibration.alarm;
        return {
            alarm ? tr("%1, with a score of %2").arg(nameOf(values[0] > alarm->limit), numberText(values[0]))
                  : tr("A score of %1").arg(numberText(values[0]))};
    }

private:
    static QString nameOf(bool isAnomaly) { return isAnomaly ? tr("anomaly") : tr("normal"); }
};

}  // namespace

const TaskPage& forecastPage() {
    static const ForecastTaskPage kPage;
    return kPage;
}

const TaskPage& anomalyPage() {
    static const AnomalyTaskPage kPage;
    return kPage;
}

}  // namespace espalier::ui
