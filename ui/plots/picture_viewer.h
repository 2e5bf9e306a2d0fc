// One of some pictures, as large as the window allows.
#pragma once

#include <QDialog>

#include "ui/common/job.h"
#include "ui/plots/label_bar.h"
#include "ui/plots/picture_wall.h"

class QLabel;

namespace espalier::ui {

class PictureViewer : public QDialog {
    Q_OBJECT
public:
    /// Shows itself, and goes when it is closed. `tileAt` must own what it reads.
    PictureViewer(QWidget& from, int count, int index, std::function<Tile(int index)> tileAt);

    /// `rowAt` gives the row of the document's pictures, or -1. `suggestionFor` is as in LabelBar.
    void offerLabels(Document& document, const std::function<int32_t(int index)>& rowAt,
                     const std::function<std::string(int32_t)>& suggestionFor = {});

signals:
    void turned(int index);

protected:
    void keyPressEvent(QKeyEvent* event) override;

private:
    void turnTo(int index);
    void display(const QImage& picture);

    int count_, index_ = 0;
    std::function<Tile(int)> tileAt_;
    QLabel *picture_, *words_;
    Job renderer_;
};

}  // namespace espalier::ui
