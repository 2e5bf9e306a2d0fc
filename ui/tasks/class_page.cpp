// The page of tasks that choose a class.
#include "core/tasks/class_figures.h"
#include "ui/common/widgets.h"
#include "ui/tasks/task_page.h"

namespace espalier::ui {
namespace {

PlotData costPlot(const Outcomes& outcomes, const Costs& costs, double threshold) {
    constexpr double kFinestStep = 1e-3;
    const double own = costs.meanOf(outcomes);
    PlotData plot{
        TaskPage::tr("Threshold"), TaskPage::tr("Cost a sample"), {}, {}, {0, own, 1, own}, true, false,
        QPointF(threshold, own)};
    const std::vector<Ranking::Point> points = rankingOf(outcomes, 1).points;
    for (const Ranking::Point& point : points) {
        if (!plot.x.empty() && plot.x.back() - point.threshold < kFinestStep) continue;
        plot.x << point.threshold;
        plot.y << costs.meanAt(point, points.back().precision);
    }
    return plot;
}

class ClassPage : public TaskPage {
public:
    bool hasMistakes() const override { return true; }
    QString targetText(const TargetSchema& target) const override {
        return tr(" into %1").arg(text(counted(std::ssize(target.classes), "class")));
    }
    QString labelOf(std::span<const float> learnt, const TargetSchema& target) const override {
        return text(target.classes[static_cast<size_t>(learnt[0])]);
    }

    QString plotsTitle() const override { return tr("Curves"); }
    QString subjectName(int subject, const Outcomes& /*outcomes*/,
                        const TargetSchema& target) const override {
        return text(target.classes[subject]);
    }

    /// The rarest class is usually the one that matters.
    int firstSubject(const Outcomes& outcomes) const override {
        const std::vector<ClassFigures> classes = figuresByClass(outcomes);
        const auto rarity = [](const ClassFigures& one) { return one.samples > 0 ? one.samples : INT64_MAX; };
        return static_cast<int>(std::ranges::min_element(classes, {}, rarity) - classes.begin());
    }

    SubjectPlots plotsOf(int subject, const Outcomes& outcomes, const Rows& /*worst*/,
                         const Model& model) const override {
        constexpr double kFinestStep = 1e-3;
        const Ranking ranking = rankingOf(outcomes, subject);
        QVector<double> falseRates, recalls, precisions;
        for (const Ranking::Point& point : ranking.points) {
            const bool moved = recalls.empty() || point.falsePositiveRate - falseRates.back() + point.recall -
                                                          recalls.back() +
                                                          std::abs(point.precision - precisions.back()) >
                                                      kFinestStep;
            if (!moved && &point != &ranking.points.back()) continue;
            falseRates << point.falsePositiveRate;
            recalls << point.recall;
            precisions << point.precision;
        }
        const double share = precisions.empty() ? 0 : precisions.back();
        SubjectPlots shown{
            {{tr("False positive rate"), tr("Recall"), falseRates, recalls, {0, 0, 1, 1}, true},
             {tr("Recall"), tr("Precision"), recalls, precisions, {0, share, 1, share}, true},
             {tr("Predicted probability"), tr("Share that is true"), {}, {}, {0, 0, 1, 1}, true}},
            tr("It takes samples of this class and of others.")};
        if (ranking.points.empty()) return shown;
        const Reliability reliability = reliabilityOf(outcomes, subject);
        for (const auto& [predicted, observed] : reliability.bands) {
            shown.plots[2].x << predicted;
            shown.plots[2].y << observed;
        }
        shown.figures = tr("ROC area %1, average precision %2. Probabilities are off by %3 points.")
                            .arg(ranking.rocArea, 0, 'f', 3)
                            .arg(ranking.averagePrecision, 0, 'f', 3)
                            .arg(100 * reliability.error, 0, 'f', 1);
        if (!model.threshold) return shown;
        const std::vector<ClassFigures> classes = figuresByClass(outcomes);
        shown.plots[0].mark = {1 - classes[1 - subject].recall, classes[subject].recall};
        if (classes[subject].recall > 0)
            shown.plots[1].mark = {classes[subject].recall, classes[subject].precision};
        if (model.costs) shown.plots.push_back(costPlot(outcomes, *model.costs, *model.threshold));
        shown.figures += tr(" The ring marks the threshold.");
        return shown;
    }

    QString measureHeading() const override { return tr("Sure"); }

    OutcomeCells cellsOf(const Outcomes& outcomes, size_t index, const TargetSchema& target) const override {
        return {.truth = text(target.classes[outcomes.labels[index]]),
                .prediction = text(target.classes[outcomes.chosen[index]]),
                .measure = QString::number(100 * outcomes.chanceOfChosen[index], 'f', 0) + '%',
                .isMistake = outcomes.errors[index] > 0};
    }

    Tile tileOf(const Outcomes& outcomes, size_t index, const TargetSchema& target,
                QImage picture) const override {
        const OutcomeCells cells = cellsOf(outcomes, index, target);
        return {std::move(picture), cells.prediction,
                tr("Predicted: %1, at %2. True: %3.").arg(cells.prediction, cells.measure, cells.truth),
                cells.isMistake};
    }

    Answer answerOf(const TargetSchema& target, std::optional<double> threshold,
                    std::span<const double> values) const override {
        constexpr size_t kMostClassesShown = 50;
        const int32_t chosen = chosenClass(values, threshold);
        Answer answer{text(target.classes[chosen])};
        for (int32_t label = 0; label < std::ssize(values); ++label)
            answer.chances.push_back({text(target.classes[label]), values[label],
                                      QString::number(100 * values[label], 'f', 1) + '%', label == chosen});
        std::ranges::stable_sort(answer.chances, std::greater(), &BarList::Bar::share);
        answer.chances.resize(std::min(values.size(), kMostClassesShown));
        return answer;
    }

    QString importanceWords() const override { return tr("The points of mean recall that are lost"); }
    QString importanceText(double value) const override { return QString::number(100 * value, 'f', 1); }
};

}  // namespace

const TaskPage& classPage() {
    static const ClassPage kPage;
    return kPage;
}

}  // namespace espalier::ui
