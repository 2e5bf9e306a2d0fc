// Chooses where the next run trains, and says why if there is no GPU to choose.
#pragma once

#include <QComboBox>

#include "ui/common/job.h"
#include "ui/runs/live_run.h"

namespace espalier::ui {

class DeviceBox : public QComboBox {
    Q_OBJECT
public:
    DeviceBox(LiveRun& run, const Gpu& gpu);

    void showPopup() override;

private:
    void offerGpu(const QString& words, bool usable);

    Job search_;
};

}  // namespace espalier::ui
