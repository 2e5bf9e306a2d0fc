// The strip that is always in sight: the tabs, the run's progress, the device, and its controls.
#pragma once

#include <QFrame>

#include "ui/common/actions.h"
#include "ui/runs/live_run.h"

class QTabBar;

namespace espalier::ui {

class TopBar : public QFrame {
    Q_OBJECT
public:
    TopBar(const Actions& actions, const Document& document, LiveRun& run, const Gpu& gpu);

    QTabBar& tabs() const { return *tabs_; }

private:
    QTabBar* tabs_;
};

}  // namespace espalier::ui
