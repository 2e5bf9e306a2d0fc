// The Data tab: how the data was understood, what the audit found, and the samples themselves.
#pragma once

#include "ui/common/widgets.h"
#include "ui/document/document.h"

class QCheckBox;
class QComboBox;
class QProgressBar;
class QPushButton;

namespace espalier::ui {

class CellTable;
class ClassBalance;
class DataPanel;
class PictureGrid;

class DataView : public QWidget {
    Q_OBJECT
public:
    explicit DataView(Document& document);

private:
    QLayout* makeHeading();
    QWidget* makeSamples();
    void refresh();
    void showCounts();
    void showPictures();
    void showChoice();
    Rows selectedRows() const;
    bool allExcluded(const Rows& rows) const;
    void toggleExclusion();

    Document& document_;
    QLabel *title_, *subtitle_, *fields_;
    QProgressBar* progress_;
    QPushButton *cancel_, *readAgain_, *exclude_;
    std::array<Figure*, 4> counts_;
    ClassBalance* balance_;
    QListWidget* problems_;
    QComboBox* shownClass_;
    QCheckBox* augmented_;
    CellTable* cells_;
    PictureGrid* pictures_;
    DataPanel* panel_;
};

}  // namespace espalier::ui
