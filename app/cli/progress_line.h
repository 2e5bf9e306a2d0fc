// Shows on a terminal how far a wait has come, once it has lasted a second.
#pragma once

#include <string>

#include "core/base/on_progress.h"

namespace espalier::cli {

/// Use it as a temporary: it wipes its line when it goes.
class ProgressLine {
public:
    /// `work` is as in "Reading the data".
    explicit ProgressLine(std::string work);
    ProgressLine(const ProgressLine&) = delete;
    ProgressLine& operator=(const ProgressLine&) = delete;
    ~ProgressLine();

    void show(double share, double secondsLeft = 0);
    /// Before anything else is printed.
    void wipe();
    OnProgress callback() {
        return [this](double share) { show(share); };
    }

private:
    std::string work_;
    double due_;
    bool isShown_ = false;
};

}  // namespace espalier::cli
