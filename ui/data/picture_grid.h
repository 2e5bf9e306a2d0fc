// Thumbnails of picture data, exactly as the network gets them, and optionally as training would vary them.
#pragma once

#include <QListView>

#include "ui/document/document.h"

namespace espalier::ui {

class PictureGrid : public QListView {
    Q_OBJECT
public:
    PictureGrid();

    static bool canShow(const LoadedData& loaded);
    /// `onlyClass` is a class's code, or negative for all samples.
    void display(const LoadedData& loaded, int onlyClass, bool augmented);
    Rows selectedSamples() const;

signals:
    void choiceChanged();

private:
    class Model;

    Model* model_;
};

}  // namespace espalier::ui
