// The pictures of the Data tab: in a grid or on a map, in the order that the job needs, with the means to
// label them.
#pragma once

#include <QWidget>

#include "ui/data/picture_review.h"

class QCheckBox;
class QComboBox;
class QLabel;
class QPushButton;

namespace espalier::ui {

class Annotator;
class LabelBar;
class PictureGrid;
class PictureMap;

class PicturesPage : public QWidget {
    Q_OBJECT

public:
    PicturesPage(Document& document, LiveRun& run);
    Annotator& annotator() { return *annotator_; }

protected:
    void showEvent(QShowEvent* event) override;
    void hideEvent(QHideEvent* event) override;

private:
    enum Order { All, LikelyWrong, Unlabelled, Strays, Map };

    Order order() const;
    void followData();
    /// Unless it is asked to, it keeps the order of those that are being gone through.
    void refresh(bool reorders);
    Rows rowsInOrder(const ProjectPictures& pictures) const;
    void showMap(const ProjectPictures& pictures);
    void showHint();
    void enlarge(const Rows& rows, int index);
    void annotate(const Task& task, const Rows& rows, int index);

    Document& document_;
    PictureReview* review_;
    Annotator* annotator_;
    std::map<const Task*, QPushButton*> annotateButtons_;
    QComboBox *order_, *shownClass_;
    QCheckBox* augmented_;
    QLabel* hint_;
    PictureGrid* grid_;
    PictureMap* map_;
    LabelBar* bar_;
    std::optional<ProjectPictures> shown_;
    /// The user has chosen an order, or the grid has the one that the review gave.
    bool isChosen_ = false, isRanked_ = false;
};

}  // namespace espalier::ui
