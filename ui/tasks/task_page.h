// How the window shows a task's outcomes. Tasks that are alike share a page.
#pragma once

#include <QCoreApplication>
#include <QLineF>
#include <QString>
#include <QVector>

#include "core/base/text.h"
#include "core/model/model.h"
#include "core/model/scene_prediction.h"
#include "ui/common/wording.h"
#include "ui/plots/bar_list.h"
#include "ui/plots/picture_wall.h"

namespace espalier::ui {

struct PlotData {
    QString across, up;
    QVector<double> x, y;
    /// What a model that knows nothing, or everything, would give.
    QLineF guide;
    bool joined = false;
    /// Whether a line runs from 0 to 1 upwards too.
    bool isShare = true;
    /// A point to ring.
    std::optional<QPointF> mark;
};

/// For one class or one target.
struct SubjectPlots {
    /// Up to four.
    std::vector<PlotData> plots;
    QString figures;
};

/// One sample's outcome in words.
struct OutcomeCells {
    QString truth, prediction, measure;
    bool isMistake = false;
};

struct Answer {
    QString words;
    std::vector<BarList::Bar> chances;
    QStringList intervals;
    bool isUnfamiliar = false;
};

class TaskPage {
    Q_DECLARE_TR_FUNCTIONS(TaskPage)
public:
    virtual ~TaskPage() = default;

    /// Whether each sample is either right or a mistake. Such a task has a confusion matrix, and lists its
    /// mistakes.
    virtual bool hasMistakes() const = 0;
    /// As in " into 3 classes". May be empty.
    virtual QString targetText(const TargetSchema& target) const = 0;
    /// A sample's target, from its value in the samples.
    virtual QString labelOf(std::span<const float> learnt, const TargetSchema& target) const = 0;

    virtual QString plotsTitle() const = 0;
    /// What can be plotted, if the outcomes were kept, and which of them to show first.
    virtual QString subjectName(int subject, const Outcomes& outcomes, const TargetSchema& target) const = 0;
    virtual int firstSubject(const Outcomes& outcomes) const = 0;
    /// `worst` lists the outcomes, the worst first.
    virtual SubjectPlots plotsOf(int subject, const Outcomes& outcomes, const Rows& worst,
                                 const Model& model) const = 0;

    virtual QString measureHeading() const = 0;
    virtual OutcomeCells cellsOf(const Outcomes& outcomes, size_t index,
                                 const TargetSchema& target) const = 0;
    /// A picture, captioned with its outcome.
    virtual Tile tileOf(const Outcomes& outcomes, size_t index, const TargetSchema& target,
                        QImage picture) const = 0;

    virtual Answer answerOf(const TargetSchema& target, std::optional<double> threshold,
                            std::span<const double> prediction) const = 0;
    /// The start of a sentence on what a column's importance is, and one such figure.
    virtual QString importanceWords() const = 0;
    virtual QString importanceText(double value) const = 0;
};

/// What a model predicts, in a word or two.
inline QString targetName(const Schema& schema) {
    if (schema.target.isAnomaly()) return TaskPage::tr("anomalies");
    if (!schema.target.isUsed()) return TaskPage::tr("its own input");
    if (schema.target.scene)
        return schema.target.task == &detectionTask()      ? TaskPage::tr("boxes")
               : schema.target.task == &segmentationTask() ? TaskPage::tr("masks")
                                                           : TaskPage::tr("pictures");
    Names names;
    for (const TargetSchema* target : schema.targets())
        std::ranges::transform(target->columns, std::back_inserter(names), &ColumnSchema::name);
    return names.empty() ? TaskPage::tr("the target") : text(listed(names));
}

const TaskPage& classPage();
const TaskPage& numberPage();

const TaskPage& labelPage();
const TaskPage& scenePage();
const TaskPage& forecastPage();
const TaskPage& anomalyPage();

inline const TaskPage& pageOf(const TargetSchema& target) {
    return std::array{
        classPage, numberPage, labelPage, scenePage, forecastPage, anomalyPage}[static_cast<size_t>(
        target.task->page())]();
}
inline const TaskPage& pageOf(const Schema& schema) { return pageOf(schema.target); }

/// For one row of some predictions: a line for each head and each interval, and the first head's
/// probabilities.
Answer answerOf(const Model& model, const Predictions& predicted, int64_t row);

/// The area or the count of each class.
Answer answerOf(const TargetSchema& target, const ScenePrediction& prediction);

}  // namespace espalier::ui
