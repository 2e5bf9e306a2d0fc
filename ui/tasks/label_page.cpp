// The page of tasks that give a sample any number of labels.
#include <algorithm>

#include "core/tasks/class_figures.h"
#include "ui/tasks/task_page.h"

namespace espalier::ui {
namespace {

QString labelsText(std::span<const double> chances, const TargetSchema& target) {
    const QString given = text(target.task->decisionCells(chances, target, {}).front());
    return given.isEmpty() ? TaskPage::tr("no label") : QString(given).replace(';', "; ");
}

class LabelPage : public TaskPage {
public:
    bool hasMistakes() const override { return false; }
    QString targetText(const TargetSchema& target) const override {
        return tr(" with %1").arg(text(counted(std::ssize(target.labels), "label")));
    }
    QString labelOf(std::span<const float> learnt, const TargetSchema& target) const override {
        return labelsText(Numbers(learnt.begin(), learnt.end()), target);
    }

    QString plotsTitle() const override { return tr("Curves"); }
    QString subjectName(int subject, const Outcomes& /*outcomes*/,
                        const TargetSchema& target) const override {
        return text(target.labels[subject]);
    }
    int firstSubject(const Outcomes& /*outcomes*/) const override { return 0; }
    SubjectPlots plotsOf(int subject, const Outcomes& outcomes, const Rows& worst,
                         const Model& model) const override {
        return classPage().plotsOf(1, outcomesOfLabel(outcomes, subject), worst, model);
    }

    QString measureHeading() const override { return tr("F1"); }

    OutcomeCells cellsOf(const Outcomes& outcomes, size_t index, const TargetSchema& target) const override {
        const auto own = [&](const Numbers& all) {
            return labelsText(std::span(all).subspan(index * outcomes.width, outcomes.width), target);
        };
        return {own(outcomes.truth), own(outcomes.predicted),
                QString::number(100 - 100 * outcomes.errors[index], 'f', 0) + '%',
                outcomes.errors[index] > 0};
    }

    Tile tileOf(const Outcomes& outcomes, size_t index, const TargetSchema& target,
                QImage picture) const override {
        const OutcomeCells cells = cellsOf(outcomes, index, target);
        return {std::move(picture), cells.prediction,
                tr("Predicted: %1. True: %2.").arg(cells.prediction, cells.truth), cells.isMistake};
    }

    Answer answerOf(const TargetSchema& target, std::optional<double> /*threshold*/,
                    std::span<const double> values) const override {
        Answer answer{labelsText(values, target)};
        for (size_t label = 0; label < values.size(); ++label)
            answer.chances.push_back({text(target.labels[label]), values[label],
                                      QString::number(100 * values[label], 'f', 1) + '%',
                                      values[label] > kLabelThreshold});
        std::ranges::stable_sort(answer.chances, std::greater(), &BarList::Bar::share);
        return answer;
    }

    QString importanceWords() const override { return tr("The points of F1 that are lost"); }
    QString importanceText(double value) const override { return classPage().importanceText(value); }
};

}  // namespace

const TaskPage& labelPage() {
    static const LabelPage kPage;
    return kPage;
}

}  // namespace espalier::ui
