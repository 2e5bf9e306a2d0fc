// Measures the longest time for which the window's thread has not turned to its events.
#pragma once

#include <QElapsedTimer>
#include <QTimer>
#include <algorithm>
#include <utility>

namespace espalier::test {

class PauseWatch {
public:
    PauseWatch() {
        QObject::connect(&heart_, &QTimer::timeout,
                         [this] { longest_ = std::max(longest_, sinceBeat_.restart()); });
        heart_.start(5);
        sinceBeat_.start();
    }

    /// In milliseconds, since the last call.
    qint64 takeLongest() { return std::exchange(longest_, 0); }

private:
    QTimer heart_;
    QElapsedTimer sinceBeat_;
    qint64 longest_ = 0;
};

}  // namespace espalier::test
