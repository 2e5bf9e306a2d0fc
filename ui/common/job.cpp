#include "ui/common/job.h"

namespace espalier::ui {

Job::Job(QObject* parent) : QObject(parent) { pool_.setMaxThreadCount(2); }

Job::~Job() {
    cancel();
    pool_.waitForDone();
}

void Job::cancel() {
    ++number_;
    running_ = false;
    pool_.clear();
}

void Job::start(Work work) {
    cancel();
    running_ = true;
    pool_.start([this, work = std::move(work), number = number_.load()] {
        const auto post = [&](std::function<void()> action, bool last) {
            QMetaObject::invokeMethod(this, [this, action = std::move(action), number, last] {
                if (number != number_) return;
                running_ = !last;
                action();
            });
        };
        double reported = 0;
        const OnProgress onProgress = [&](double share) {
            if (number != number_) throw std::runtime_error("cancelled");
            if (share < reported + 0.01) return;
            reported = share;
            post([this, share] { emit progressed(share); }, false);
        };
        try {
            post(work(onProgress), true);
        } catch (const std::exception& error) {
            post([this, message = QString::fromUtf8(error.what())] { emit failed(message); }, true);
        }
    });
}

}  // namespace espalier::ui
