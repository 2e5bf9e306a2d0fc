// The network's problems, each with a way to its layer and buttons for its fixes. It hides while there are
// none.
#pragma once

#include <QScrollArea>

#include "core/project/edits/fixes.h"
#include "ui/canvas/editor.h"

namespace espalier::ui {

class ProblemList : public QScrollArea {
    Q_OBJECT
public:
    explicit ProblemList(Editor& editor);

    /// Selects the layer of the problem after the one last gone to.
    void goToNext();
    /// Applies the first fix for the selected layer, or else the first of all.
    void fixFirst();

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    struct Entry {
        Problem problem;
        Names path;
        std::vector<Fix> fixes;
    };

    void refresh();
    QWidget* makeRow(size_t index);
    void goTo(size_t index);
    void apply(const Fix& fix);
    void fitHeight();

    Editor& editor_;
    std::vector<Entry> entries_;
    size_t count_ = 0, next_ = 0;
};

}  // namespace espalier::ui
