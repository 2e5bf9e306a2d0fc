#include "ui/canvas/editor.h"

#include "core/project/edits/grouping.h"
#include "ui/common/widgets.h"

namespace espalier::ui {

Editor::Editor(Document& document) : document_(document), definitions_(document.project().blocks) {
    connect(&document, &Document::changed, this, &Editor::refresh);
    connect(&document, &Document::opened, this, [this] { open({}); });
}

const Block* Editor::block() const {
    return blockName_.empty() ? nullptr : &document_.project().blocks.at(blockName_);
}

Names Editor::pathTo(const std::string& layer) const {
    Names path = path_;
    path.push_back(layer);
    return path;
}

void Editor::refresh() {
    const size_t depth = path_.size();
    while (!blockAt(document_.project(), path_)) path_.pop_back();
    blockName_ = *blockAt(document_.project(), path_);
    definitions_ = Definitions(document_.project().blocks);
    drawing_ = Drawing(diagram(), definitions_, flow_);
    if (const LoweredNetwork* network = document_.network())
        drawing_.annotate(*network, path_, document_.footprint().value_or(Footprint()).peakLayer);

    if (path_.size() != depth) selection_.clear();
    const bool lost = std::erase_if(selection_, [&](const std::string& name) {
                          return drawing_.find(name) == nullptr;
                      }) > 0;
    if (lost && selection_.empty() && drawing_.find(beforeCursor_) != nullptr) selection_ = {beforeCursor_};
    const DrawnLayer* reader = wire_ ? drawing_.find(wire_->reader) : nullptr;
    if (reader == nullptr || std::ranges::count(reader->layer->from, wire_->source) == 0) wire_.reset();
    if (!selection_.contains(cursor_)) cursor_ = selection_.empty() ? "" : *selection_.begin();
    emit changed();
    if (lost) select(selection_, cursor_);
    if (path_.size() != depth) emit opened();
}

void Editor::setFlow(Flow flow) {
    flow_ = flow;
    refresh();
    emit opened();
}

void Editor::open(Names path) {
    path_ = std::move(path);
    selection_.clear();
    wire_.reset();
    refresh();
    emit opened();
}

void Editor::reveal(Names path) {
    const std::string name = path.back();
    path.pop_back();
    if (path != path_) open(std::move(path));
    if (drawing_.find(name) == nullptr) return;
    select({name});
    emit revealed();
}

const DrawnLayer* Editor::only() const {
    return selection_.size() == 1 ? drawing_.find(*selection_.begin()) : nullptr;
}

void Editor::select(NameSet names, std::string cursor) {
    selection_ = std::move(names);
    wire_.reset();
    if (!selection_.contains(cursor)) cursor = selection_.empty() ? "" : *selection_.begin();
    cursor_ = std::move(cursor);
    const DrawnLayer* node = drawing_.find(cursor_);
    beforeCursor_ = node == nullptr || node->layer->from.empty() ? "" : node->layer->from.front();
    emit selectionChanged();
}

void Editor::selectWire(const Wire& wire) {
    selection_.clear();
    cursor_.clear();
    wire_ = wire;
    emit selectionChanged();
}

Joint Editor::jointAtSelection() const {
    if (wire_) return {wire_->source, wire_->reader};
    if (const DrawnLayer* node = only()) {
        const Layer& layer = *node->layer;
        // Nothing can follow a loss, so what is added there goes before it.
        return node->hasOutput()    ? Joint{layer.name}
               : layer.from.empty() ? Joint()
                                    : Joint{layer.from.front(), layer.name};
    }
    std::vector<Layer> selected;
    for (const std::string& name : selection_) selected.push_back(*drawing_.find(name)->layer);
    return {lastOf(selected)};
}

void Editor::apply(const QString& description, const Change& change, Document::MergeKey mergeKey) {
    document_.edit(
        description,
        [&](Project& project) {
            change(Scope(project, path_));
            tidyBlocks(project, document_.project());
            // Once a diagram stores positions, it stores those of its new layers too.
            if (!project.layout.empty() && project.network != document_.project().network)
                pinPositions(project);
            for (auto& [name, block] : project.blocks) {
                if (!block.layout.empty()) pinPositions(block);
            }
        },
        mergeKey);
}

bool Editor::edit(const QString& description, const Change& change) {
    try {
        apply(description, change);
        return true;
    } catch (const Error& error) {
        emit refused(sentence(text(error.what())));
        return false;
    }
}

bool Editor::editAndSelect(const QString& description, const std::function<Names(const Scope&)>& change) {
    Names names;
    if (!edit(description, [&](const Scope& scope) { names = change(scope); })) return false;
    std::erase_if(names, [&](const std::string& name) { return drawing_.find(name) == nullptr; });
    select({names.begin(), names.end()}, names.empty() ? "" : names.back());
    emit revealed();
    return true;
}

QString Editor::objectionTo(const Change& change) const {
    try {
        Project trial = document_.project();
        change(Scope(trial, path_));
        return {};
    } catch (const Error& error) {
        return sentence(text(error.what()));
    }
}

void Editor::nameInputsAfterFields(Fragment& fragment) const {
    if (fragment.network.size() != 1 || fragment.network.front().type != "input" ||
        !fragment.network.front().name.empty())
        return;
    std::string& name = fragment.network.front().name;
    if (block() != nullptr) name = "in";
    if (block() != nullptr || !document_.data().dataset) return;
    for (const InputSchema& field : document_.data().dataset->binding.schema.inputs) {
        if (name.empty() && drawing_.find(field.name) == nullptr) name = field.name;
    }
}

void Editor::add(const QString& description, Fragment fragment, const Joint& joint,
                 std::optional<Position> position) {
    if (fragment.network.empty()) return;
    nameInputsAfterFields(fragment);
    if (position) position = storedPosition({position->x, position->y}, flow_);
    editAndSelect(description, [&](const Scope& scope) {
        const Positions shape = position ? positionsOf(fragment, Wiring(fragment.network)) : Positions();
        if (position) pinPositions(scope.diagram);
        Names names = addLayers(scope, std::move(fragment), joint);
        for (size_t index = 0; index < shape.size(); ++index) {
            scope.diagram.layout[names[index]] = {position->x + shape[index].x - shape[0].x,
                                                  position->y + shape[index].y - shape[0].y};
        }
        return names;
    });
}

void Editor::moveSelection(QPointF by) {
    if (selection_.empty() || by.isNull()) return;
    const Position stored = storedPosition(by, flow_);
    edit(tr("move"), [&](const Scope& scope) {
        pinPositions(scope.diagram);
        for (const std::string& name : selection_) {
            Position& position = scope.diagram.layout[name];
            position = {position.x + stored.x, position.y + stored.y};
        }
    });
}

void Editor::removeSelection() {
    edit(tr("delete"), [&](const Scope& scope) {
        if (wire_) {
            pinPositions(scope.diagram);
            espalier::disconnect(scope, *wire_);
        }
        removeLayers(scope, selection_);
    });
}

}  // namespace espalier::ui
