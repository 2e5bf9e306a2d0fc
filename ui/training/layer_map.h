// A run's network, with its blocks opened out, on which layers are coloured by a figure and chosen.
#pragma once

#include <QWidget>

#include "ui/canvas/drawing.h"

namespace espalier::ui {

class LayerMap : public QWidget {
    Q_OBJECT
public:
    struct Reading {
        /// From 0 to 1.
        double heat = 0;
        QString words;
    };

    LayerMap();

    void display(const Project& project);
    /// By index among the expanded layers.
    void colour(const std::map<int, Reading>& readings);
    void markFaulty(const std::string& layer);
    void select(const std::string& layer);

    const Drawing& drawing() const { return drawing_; }
    /// Null if none is.
    const DrawnLayer* selected() const { return selected_ < 0 ? nullptr : &drawing_.nodes[selected_]; }
    /// Among the expanded layers, or kNoLayer.
    int selectedLayer() const { return selected_ < 0 ? kNoLayer : indices_[selected_]; }

signals:
    void selectionChanged();

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    Diagram diagram_;
    /// For each of its layers.
    std::vector<int> indices_;
    const Blocks noBlocks_;
    Definitions definitions_{noBlocks_};
    Drawing drawing_;
    const Problem fault_{Problem::Severity::Error};
    int selected_ = -1;
};

}  // namespace espalier::ui
