// Thumbnails of picture data, exactly as the network gets them, and optionally as training would vary them.
#pragma once

#include <QListView>

#include "ui/data/picture_review.h"
#include "ui/plots/picture_wall.h"

namespace espalier::ui {

class PictureGrid : public QListView {
    Q_OBJECT

public:
    PictureGrid(const Document& document, const PictureReview& review);

    /// Rows of the document's pictures. If they are the same as before, the view stays where it is.
    void display(Rows rows, bool augmented);
    const Rows& rows() const;
    Rows selectedSamples() const;
    /// -1 if there is none.
    int32_t currentSample() const;
    void chooseAt(int index);
    /// For any row of the pictures.
    Tile tileOf(int32_t row) const;

signals:
    void choiceChanged();

private:
    class Model;

    Model* model_;
};

}  // namespace espalier::ui
