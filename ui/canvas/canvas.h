// Shows the document's network, and turns the mouse and the keyboard into edits of it.
#pragma once

#include <QGraphicsView>

#include "ui/canvas/wire_item.h"
#include "ui/document/document.h"

namespace espalier::ui {

/// Dragged data that names a type of layer.
constexpr const char* kLayerMimeType = "application/x-espalier-layer";

class Canvas : public QGraphicsView {
    Q_OBJECT
public:
    explicit Canvas(Document& document);
    ~Canvas() override;

    /// Null if there is none of that name.
    NodeItem* node(const std::string& name) const;
    /// Empty unless exactly one layer is selected.
    std::string selectedLayer() const;
    void selectLayer(const std::string& name);

    /// After the selected layer and wired in; with no selection, on its own.
    void addLayer(const std::string& type);
    void fit();

signals:
    void selectionChanged();
    void refused(const QString& reason);

protected:
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dragMoveEvent(QDragMoveEvent* event) override;
    void dropEvent(QDropEvent* event) override;
    void showEvent(QShowEvent* event) override;
    void drawBackground(QPainter* painter, const QRectF& area) override;

private:
    void synchronise();
    void edit(const QString& description, const std::function<void(Project&)>& change);
    void addLayerAt(const std::string& type, QPointF centre);
    void deleteSelection();
    void finishWire(QPoint position);
    void storeMoves();
    void selectNeighbour(int step);
    void zoom(double factor);
    NodeItem* outputPortAt(QPoint position) const;

    Document& document_;
    QGraphicsScene scene_;
    std::map<std::string, NodeItem*> nodes_;
    std::vector<WireItem*> wires_;
    std::unique_ptr<WireItem> drawnWire_;
    bool needsFit_ = true;
};

}  // namespace espalier::ui
