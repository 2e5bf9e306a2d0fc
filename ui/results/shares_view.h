// Each column's share in one prediction, the largest first, and each word's.
#pragma once

#include <QWidget>

#include "ui/common/job.h"
#include "ui/results/evaluation.h"

class QLabel;

namespace espalier::ui {

class BarList;
class ColouredWords;

class SharesView : public QWidget {
    Q_OBJECT

public:
    SharesView();

    /// `read` gives the row, off the window's thread. With no evaluation, it hides.
    void explain(std::shared_ptr<const Evaluation> evaluation, std::function<Samples()> read);

protected:
    void showEvent(QShowEvent* event) override;

private:
    void work();

    std::shared_ptr<const Evaluation> evaluation_;
    /// Empty once the work on it has begun.
    std::function<Samples()> read_;
    QLabel* words_;
    ColouredWords* texts_;
    BarList* bars_;
    Job job_;
};

}  // namespace espalier::ui
