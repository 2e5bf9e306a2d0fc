#include "ui/runs/watch.h"

#include <QEvent>

namespace espalier::ui {

Watch::Watch(QWidget& view, const LiveRun& run, std::function<Look()> prepare)
    : view_(view), run_(run), prepare_(std::move(prepare)) {
    view.installEventFilter(this);
    rest_.setSingleShot(true);
    connect(&rest_, &QTimer::timeout, this, &Watch::lookIfDue);
    connect(&run, &LiveRun::changed, this, &Watch::lookIfDue);
    connect(&run, &LiveRun::stateChanged, this, &Watch::lookAgain);
    connect(&run, &LiveRun::replaced, this, &Watch::lookAgain);
    connect(&job_, &Job::failed, this, &Watch::failed);
}

void Watch::lookAgain() {
    job_.cancel();
    seenStep_ = -1;
    rest_.start(0);
}

bool Watch::eventFilter(QObject* /*watched*/, QEvent* event) {
    if (event->type() == QEvent::Show || event->type() == QEvent::StyleChange) lookAgain();
    return false;
}

void Watch::lookIfDue() {
    constexpr int kRestPerWork = 24;
    const RunStatus& status = run_.status();
    // A replay's last frame may differ from the best weights, though the step is the same.
    const int64_t step = run_.isReplayed() ? -1 - run_.shownStep() : status.step;
    if (!view_.isVisible() || status.step == 0 || step == seenStep_ || job_.isRunning() || rest_.isActive())
        return;
    seenStep_ = step;
    const bool isBusy = status.state == RunState::Running || status.state == RunState::Followed;
    job_.start(
        [this, isBusy, look = prepare_(), load = run_.loaderOfPresent()](const OnProgress& onProgress) {
            const ModelSnapshot snapshot = load(onProgress);
            QElapsedTimer work;
            work.start();
            std::function<void()> show = look(snapshot, Device{DeviceType::Cpu, isBusy ? 1 : 0});
            return [this, isBusy, show = std::move(show), spent = work.elapsed()] {
                QElapsedTimer showing;
                showing.start();
                show();
                // A trainer that is slowed down has time to spare.
                rest_.start(isBusy && run_.pace() == 0
                                ? static_cast<int>(kRestPerWork * (spent + showing.elapsed() + 4))
                                : 0);
            };
        });
}

}  // namespace espalier::ui
