// A list of recordings, and the channels or the sound of the chosen one.
#pragma once

#include <QWidget>

#include "ui/document/document.h"

class QLabel;
class QListWidget;
class QPushButton;
class QSpinBox;

namespace espalier::ui {

class Loudspeaker;
class SoundView;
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
    void play();

    std::shared_ptr<const Dataset> dataset_;
    QListWidget* list_;
    QSpinBox* first_;
    TimePlot* plot_;
    SoundView* sound_;
    QPushButton* play_;
    QLabel* trouble_;
    Loudspeaker* loudspeaker_;
};

}  // namespace espalier::ui
