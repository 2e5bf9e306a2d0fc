// A list of recordings, and the channels of the chosen one.
#pragma once

#include <QWidget>

#include "ui/document/document.h"

class QListWidget;
class QSpinBox;

namespace espalier::ui {

class TimePlot;

class RecordingsPage : public QWidget {
    Q_OBJECT

public:
    RecordingsPage();

    /// It hides unless the data is recordings that can be used.
    void display(const LoadedData& loaded);
    Rows selectedSamples() const;

signals:
    void choiceChanged();

private:
    void plot();

    std::shared_ptr<const Dataset> dataset_;
    QListWidget* list_;
    QSpinBox* first_;
    TimePlot* plot_;
};

}  // namespace espalier::ui
