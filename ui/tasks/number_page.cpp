#include "ui/tasks/number_page.h"

#include "core/tasks/number_figures.h"
#include "ui/common/widgets.h"

namespace espalier::ui {

bool NumberPage::hasMistakes() const { return false; }

QString NumberPage::targetText(const TargetSchema& /*target*/) const { return {}; }

QString NumberPage::labelOf(std::span<const float> learnt, const TargetSchema& target) const {
    return numberText(target.columns.empty() ? learnt[0] : target.columns[0].unscaled(learnt[0]));
}

QString NumberPage::plotsTitle() const { return tr("Fit"); }

QString NumberPage::subjectName(int subject, const Outcomes& outcomes, const TargetSchema& target) const {
    return std::ssize(target.units()) == outcomes.width ? text(target.columns[subject].name)
                                                        : tr("Value %1").arg(subject + 1);
}

int NumberPage::firstSubject(const Outcomes& /*outcomes*/) const { return 0; }

SubjectPlots NumberPage::plotsOf(int subject, const Outcomes& outcomes, const Rows& worst,
                                 const Model& model) const {
    constexpr size_t kMostPoints = 5000, kWorstKept = 200;
    const size_t count = outcomes.rows.size(), stride = (count + kMostPoints - 1) / kMostPoints;
    QVector<double> truths, predictions, residuals;
    double sizes = 0;
    for (size_t rank = 0; rank < count; ++rank) {
        const size_t cell = worst[rank] * outcomes.width + subject;
        sizes += std::abs(outcomes.truth[cell] - outcomes.predicted[cell]);
        if (rank >= kWorstKept && rank % stride != 0) continue;
        truths << outcomes.truth[cell];
        predictions << outcomes.predicted[cell];
        residuals << truths.back() - predictions.back();
    }
    const double spread = outcomes.spreads[subject], misses = outcomes.misses[subject];
    QString figures = tr("RMSE %1, mean absolute error %2, R² %3")
                          .arg(text(figureText(std::sqrt(misses / static_cast<double>(count)))),
                               text(figureText(sizes / static_cast<double>(count))),
                               spread > 0 ? QString::number(1 - misses / spread, 'f', 3) : "–");
    if (stride > 1)
        figures += tr(". Shown are the worst %1 and 1 in %2 of the rest.").arg(kWorstKept).arg(stride);
    if (const std::optional<Intervals>& intervals = model.schema.target.calibration.intervals)
        figures += tr("\nThe %1 intervals, which were set on the validation samples, hold %2% of these.")
                       .arg(text(intervals->levelText()))
                       .arg(100 * coverageOf(outcomes).first, 0, 'f', 1);
    return {{{tr("True"), tr("Predicted"), truths, predictions, {0, 0, 1, 1}},
             {tr("Predicted"), tr("True less predicted"), predictions, residuals, {0, 0, 1, 0}}},
            figures};
}

QString NumberPage::measureHeading() const { return tr("Off by"); }

OutcomeCells NumberPage::cellsOf(const Outcomes& outcomes, size_t index,
                                 const TargetSchema& /*target*/) const {
    const auto listOf = [&](const Numbers& all, int digits) {
        QStringList values;
        for (int64_t value = 0; value < outcomes.width && !all.empty(); ++value) {
            // Scaling in floats leaves a true 0 a little off.
            const double noise =
                1e-6 * std::sqrt(outcomes.spreads[value] / static_cast<double>(outcomes.rows.size()));
            const double number = all[index * outcomes.width + value];
            values << text(figureText(std::abs(number) < noise ? 0 : number, digits));
        }
        return values.join("; ");
    };
    return {listOf(outcomes.truth, 6), listOf(outcomes.predicted, 5),
            text(figureText(std::sqrt(outcomes.errors[index])))};
}

Tile NumberPage::tileOf(const Outcomes& outcomes, size_t index, const TargetSchema& /*target*/,
                        QImage picture) const {
    return {std::move(picture), tr("off by %1").arg(numberText(std::sqrt(outcomes.errors[index]), 3))};
}

Answer NumberPage::answerOf(const TargetSchema& target, std::optional<double> /*threshold*/,
                            std::span<const double> values) const {
    constexpr size_t kMostShown = 8;
    QStringList lines;
    if (!target.isUsed()) lines << tr("The network's raw output:");
    for (size_t index = 0; index < std::min(values.size(), kMostShown); ++index) {
        const QString name =
            target.units().size() == values.size() ? text(target.columns[index].name) + ": " : QString();
        lines << name + numberText(values[index], target.needsDoubles() ? 12 : 6);
    }
    if (values.size() > kMostShown) lines << "…";
    return {lines.join('\n')};
}

QString NumberPage::importanceWords() const { return tr("The RMSE that is added"); }

QString NumberPage::importanceText(double value) const { return text(figureText(value, 2)); }

const TaskPage& numberPage() {
    static const NumberPage kPage;
    return kPage;
}

}  // namespace espalier::ui
