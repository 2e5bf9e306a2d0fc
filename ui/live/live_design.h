// Trains each design of the network briefly as it is edited, and remembers how each did.
#pragma once

#include <QTimer>

#include "core/analysis/landscape.h"
#include "core/sweep/brief_run.h"
#include "ui/document/document.h"
#include "ui/results/evaluation.h"

namespace espalier::ui {

struct TriedDesign {
    /// From 1.
    int64_t number = 0;
    int64_t parameters = 0;
    /// Its model has no weights, which would be large to keep.
    BriefRun run;
    Estimate score;
    std::shared_ptr<const Scored> scored;
    std::optional<Landscape> landscape;
    /// If not, it is still being trained.
    bool isFinal = false;
};

class LiveDesign : public QObject {
    Q_OBJECT
public:
    static constexpr double kSeconds = 3;

    LiveDesign(Document& document, QObject* parent);

    /// It trains only while it is on.
    void setOn(bool on);
    /// Makes it the project's network and training again, as one edit.
    void goBackTo(int64_t number);

    /// Those that were trained to their end on the present data.
    const std::vector<TriedDesign>& tried() const { return tried_; }
    /// The latest to have a score; null if none has.
    const TriedDesign* shown() const { return shown_ ? &*shown_ : nullptr; }
    /// The one that was shown before it; null if none was.
    const TriedDesign* previous() const { return previous_ > 0 ? &tried_[previous_ - 1] : nullptr; }
    /// Whether the shown design is not the project's.
    bool isStale() const;
    /// Why the project's design has no score; empty if it has or will have one.
    const QString& obstacle() const { return obstacle_; }

signals:
    void changed();

private:
    void follow();
    void train();
    void display(TriedDesign design);

    Document& document_;
    std::shared_ptr<const Dataset> dataset_;
    std::vector<TriedDesign> tried_;
    std::optional<TriedDesign> shown_;
    std::optional<Project> inTraining_;
    int64_t previous_ = 0;
    /// Of the latest training, so that an earlier one's interim scores are dropped.
    int64_t serial_ = 0;
    QString obstacle_;
    bool isOn_ = false;
    /// Gathers the edits of a drag.
    QTimer delay_;
    Job job_;
};

}  // namespace espalier::ui
