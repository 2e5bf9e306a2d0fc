// Stands beside a run's scores, and says what flatters them. It hides while nothing does.
#pragma once

#include <QLabel>

#include "ui/training/live_run.h"

namespace espalier::ui {

class CautionLabel : public QLabel {
public:
    explicit CautionLabel(const LiveRun& run) {
        setAccessibleName(tr("Caution"));
        setTextFormat(Qt::PlainText);
        setProperty("role", "warning");
        setWordWrap(true);
        setMinimumWidth(1);
        hide();
        connect(&run, &LiveRun::replaced, this, [this, &run] {
            setText(run.cautions());
            setVisible(!run.cautions().isEmpty());
        });
    }
};

}  // namespace espalier::ui
