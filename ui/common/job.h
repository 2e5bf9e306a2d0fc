// Work that runs off the window's thread. Starting new work drops the result of any that is older.
#pragma once

#include <QObject>
#include <QThreadPool>
#include <atomic>

#include "core/steps/batched_program.h"

namespace espalier::ui {

class Job : public QObject {
    Q_OBJECT
public:
    /// What the work returns is then called on the window's thread.
    using Work = std::function<std::function<void()>(const OnProgress&)>;

    explicit Job(QObject* parent = nullptr);
    ~Job() override;

    void start(Work work);
    /// The work ends when it next reports progress.
    void cancel();
    bool isRunning() const { return running_; }

signals:
    void progressed(double share);
    void failed(const QString& message);

private:
    std::atomic<int> number_ = 0;
    bool running_ = false;
    QThreadPool pool_;
};

}  // namespace espalier::ui
