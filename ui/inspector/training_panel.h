// Edits the training settings, the optimiser and the schedule.
#pragma once

#include <QWidget>

#include "ui/document/document.h"

namespace espalier::ui {

class TrainingPanel : public QWidget {
    Q_OBJECT
public:
    explicit TrainingPanel(Document& document);
};

}  // namespace espalier::ui
