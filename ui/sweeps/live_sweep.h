// The sweep that the window shows, whether it runs here or has ended.
#pragma once

#include "core/sweep/sweep.h"
#include "ui/document/document.h"

namespace espalier::ui {

class LiveSweep : public QObject {
    Q_OBJECT
public:
    explicit LiveSweep(const Document& document);
    ~LiveSweep() override;

    /// Goes on with the one that is shown if it can, and else begins another. It sweeps a copy of the
    /// project.
    void start(const Device& device);
    /// Its runs are saved, and then it ends.
    void stop();
    void display(const Path& folder);
    /// Of the project that has just been opened, if it has any.
    void displayLatest();
    /// Stops it, and forgets it.
    void close() { reset({}, {}, {}); }

    bool isRunning() const { return job_.isRunning(); }
    bool canResume() const;
    const Path& folder() const { return folder_; }
    /// As it was when the sweep began.
    const Project& project() const { return project_; }
    const SweepResults& results() const { return results_; }
    const QString& failure() const { return failure_; }
    const SweepProgress& progress() const { return progress_; }

signals:
    void changed();
    void progressed();

private:
    void reset(Path folder, Project project, SweepResults results);

    const Document& document_;
    Path folder_;
    Project project_;
    SweepResults results_;
    SweepProgress progress_;
    QString failure_;
    /// Each start has its own, which also tells its news from an older one's.
    std::shared_ptr<std::atomic<bool>> stopping_ = std::make_shared<std::atomic<bool>>();
    Job job_;
};

}  // namespace espalier::ui
