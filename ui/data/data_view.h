// The Data tab: how the data was understood, what the audit found, and the samples themselves.
#pragma once

#include "ui/common/widgets.h"
#include "ui/document/document.h"
#include "ui/runs/live_run.h"

class QProgressBar;
class QPushButton;

namespace espalier::ui {

class Annotator;
class CellTable;
class ClassBalance;
class DataPanel;
class PicturesPage;
class PretrainedOffer;
class RecordingsPage;

class DataView : public QWidget {
    Q_OBJECT
public:
    DataView(Document& document, LiveRun& run);

    PretrainedOffer& pretrainedOffer() { return *offer_; }
    Annotator& annotator();

private:
    QLayout* makeHeading();
    QWidget* makeSamples();
    void refresh();
    void showCounts();

    void showChoice();
    Rows selectedSamples() const;
    void toggleExclusionOfRows();

    Document& document_;
    QLabel *title_, *subtitle_, *fields_;
    QProgressBar* progress_;
    QPushButton *cancel_, *readAgain_, *exclude_;
    std::array<Figure*, 4> counts_;
    ClassBalance* balance_;
    QListWidget* problems_;

    CellTable* cells_;
    RecordingsPage* recordings_;
    PicturesPage* pictures_;
    PretrainedOffer* offer_;
    DataPanel* panel_;
};

}  // namespace espalier::ui
