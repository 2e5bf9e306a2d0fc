// Stands beside a run's scores, and says what flatters them. It hides while nothing does.
#pragma once

#include <QLabel>

#include "ui/common/wording.h"
#include "ui/runs/live_run.h"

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
            QStringList lines;
            for (const std::string& caution : run.record().progress.cautions)
                lines << tr("These scores may be too good. %1").arg(sentence(ui::text(caution)));
            setText(lines.join('\n'));
            setVisible(!lines.empty());
        });
    }
};

}  // namespace espalier::ui
