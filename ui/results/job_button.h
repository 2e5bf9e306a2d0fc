// Cancels a job that began by itself, and then offers to start it again.
#pragma once

#include <QPushButton>
#include <QTimer>

#include "ui/common/job.h"

namespace espalier::ui {

class JobButton : public QPushButton {
public:
    /// It is in sight while the job reports progress, and after a cancellation.
    JobButton(Job& job, const std::function<void()>& onCancelled, const std::function<void()>& startAgain) {
        hide();
        connect(&job, &Job::progressed, this, [this] {
            watch_.start(50);
            offer(tr("Cancel"));
        });
        connect(&watch_, &QTimer::timeout, this, [this, &job] {
            if (job.isRunning()) return;
            watch_.stop();
            hide();
        });
        connect(this, &QPushButton::clicked, this, [=, this, &job] {
            if (!watch_.isActive()) {
                hide();
                startAgain();
            } else if (job.isRunning()) {
                watch_.stop();
                job.cancel();
                offer(tr("Start again"));
                onCancelled();
            }
        });
    }

private:
    void offer(const QString& words) {
        setText(words);
        setAccessibleName(words);
        show();
    }

    QTimer watch_;
};

}  // namespace espalier::ui
