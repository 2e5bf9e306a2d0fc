// The strip that is always in sight: the places, the run's progress, the device, and its controls.
#pragma once

#include <QFrame>

#include "ui/common/actions.h"
#include "ui/runs/live_run.h"

class QTabBar;

namespace espalier::ui {

class TopBar : public QFrame {
    Q_OBJECT
public:
    TopBar(const Actions& actions, LiveRun& run, const Gpu& gpu);

    QTabBar& places() const { return *places_; }

private:
    QTabBar* places_;
};

}  // namespace espalier::ui
