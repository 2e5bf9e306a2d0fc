// The diagram that is being edited, be it the network or a block in it, and what is selected there.
// It knows no widgets.
#pragma once

#include "core/project/edits/layers.h"
#include "ui/canvas/drawing.h"
#include "ui/document/document.h"

namespace espalier::ui {

class Editor : public QObject {
    Q_OBJECT
public:
    using Change = std::function<void(const Scope&)>;

    explicit Editor(Document& document);

    Document& document() const { return document_; }
    /// The uses of blocks that lead to the diagram; empty for the network itself.
    const Names& path() const { return path_; }
    Names pathTo(const std::string& layer) const;
    /// Null for the network itself.
    const Block* block() const;
    const std::string& blockName() const { return blockName_; }
    const Diagram& diagram() const { return diagramAt(document_.project(), path_); }
    const Definitions& definitions() const { return definitions_; }
    const Drawing& drawing() const { return drawing_; }
    Flow flow() const { return flow_; }
    void setFlow(Flow flow);
    void open(Names path);
    /// Opens the diagram that holds a layer, and selects it. The layer is the last step of the path.
    void reveal(Names path);

    const NameSet& selection() const { return selection_; }
    const std::optional<Wire>& selectedWire() const { return wire_; }
    /// The selected layer if there is just one, or else null.
    const DrawnLayer* only() const;
    /// The selected layer that the keyboard moves on from; empty if there is none.
    const std::string& cursor() const { return cursor_; }
    void select(NameSet names, std::string cursor = {});
    void selectWire(const Wire& wire);
    /// After the selected layers, or in the selected wire.
    Joint jointAtSelection() const;

    /// One step of the history. It throws an Error if it is refused.
    void apply(const QString& description, const Change& change, Document::MergeKey mergeKey = 0);
    /// The same, but a refusal is signalled. Says whether it was done.
    bool edit(const QString& description, const Change& change);
    /// The same for a change that gives the layers to select afterwards.
    bool editAndSelect(const QString& description, const std::function<Names(const Scope&)>& change);
    /// Why a change would be refused; empty if it would not.
    QString objectionTo(const Change& change) const;

    /// With a position, the first layer's corner is put there.
    void add(const QString& description, Fragment fragment, const Joint& joint,
             std::optional<Position> position = {});
    void moveSelection(QPointF by);
    void removeSelection();

signals:
    /// The drawing is a new one.
    void changed();
    /// Another diagram, or another project's, is shown.
    void opened();
    void selectionChanged();
    /// The selection should be brought into view.
    void revealed();
    void refused(const QString& reason);

private:
    void refresh();
    void nameInputsAfterFields(Fragment& fragment) const;

    Document& document_;
    Names path_;
    std::string blockName_;
    Definitions definitions_;
    Drawing drawing_;
    Flow flow_ = Flow::Down;
    NameSet selection_;
    std::optional<Wire> wire_;
    /// What the cursor's layer reads, to go back to if that layer goes.
    std::string cursor_, beforeCursor_;
};

}  // namespace espalier::ui
