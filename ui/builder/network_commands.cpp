#include "ui/builder/network_commands.h"

#include <QApplication>
#include <QClipboard>
#include <ranges>

#include "core/base/text.h"
#include "core/project/edits/grouping.h"
#include "core/project/edits/settings.h"
#include "core/project/format/project_text.h"
#include "core/project/network/expansion.h"
#include "core/project/templates.h"
#include "ui/builder/template_gallery.h"
#include "ui/common/widgets.h"

namespace espalier::ui {

NetworkCommands::NetworkCommands(const NetworkActions& actions, Editor& editor, LayerLibrary& library,
                                 Canvas& canvas)
    : QObject(&canvas),
      actions_(actions),
      editor_(editor),
      library_(library),
      canvas_(canvas),
      chooser_(new Chooser(canvas)) {
    connectEditing();
    connectWiring();
    connectBlocks();
    connectView();
    connect(&editor, &Editor::changed, chooser_, [this] {
        // Its options were of the network as it was.
        if (chooser_->isVisible()) canvas_.setFocus();
    });
    connect(&editor, &Editor::changed, this, &NetworkCommands::enableActions);
    connect(&editor, &Editor::selectionChanged, this, &NetworkCommands::enableActions);
    connect(&canvas, &Canvas::layerWanted, this, [this](const QString& source, QPointF position) {
        const bool onWire = source.isEmpty() && editor_.selectedWire();
        askForLayer(onWire ? editor_.jointAtSelection() : Joint{source.toStdString(), {}, true},
                    onWire ? std::nullopt : std::optional(position));
    });
    connect(&canvas, &Canvas::layerActivated, this,
            [this] { (actions_.open->isEnabled() ? actions_.open : actions_.settings)->trigger(); });
    enableActions();
}

void NetworkCommands::setActive(bool active) {
    active_ = active;
    enableActions();
}

void NetworkCommands::enableActions() {
    const DrawnLayer* one = editor_.only();
    const bool some = !editor_.selection().empty();
    const bool block = one != nullptr && one->layer->isBlock();
    const size_t inputs = one != nullptr ? one->layer->from.size() : 0;
    const bool learns = one != nullptr && one->definition->hasParameters;
    const NetworkActions& all = actions_;
    const std::map<QAction*, bool> conditions{
        {all.cut, some},
        {all.copy, some},
        {all.duplicate, some},
        {all.bypass, some},
        {all.group, some},
        {all.settings, some},
        {all.remove, some || editor_.selectedWire()},
        {all.rename, one != nullptr},
        {all.wire, one != nullptr && one->hasInput()},
        {all.unwire, inputs > 0},
        {all.swapInputs, inputs > 1},
        {all.share, learns},
        {all.unshare, learns && !one->layer->share.empty()},
        {all.output, one != nullptr && one->hasOutput()},
        {all.ungroup, block},
        {all.open, block},
        {all.keep, block},
        {all.leave, !editor_.path().empty()},
        {all.fromTemplate, editor_.document().data().dataset != nullptr}};
    for (QAction* action : all.every)
        action->setEnabled(active_ && (!conditions.contains(action) || conditions.at(action)));
}

void NetworkCommands::on(QAction* action, const std::function<void()>& work) {
    connect(action, &QAction::triggered, this, [this, work] {
        canvas_.setFocus();  // A field that is being typed in takes effect first.
        try {
            work();
        } catch (const Error& error) {
            canvas_.remark(sentence(text(error.what())), true);
        }
    });
}

void NetworkCommands::connectEditing() {
    on(actions_.add, [this] { askForLayer(editor_.jointAtSelection()); });
    on(actions_.fromTemplate, [this] { askForTemplate(); });
    on(actions_.copy, [this] { copy(); });
    on(actions_.cut, [this] {
        copy();
        editor_.removeSelection();
    });
    on(actions_.paste, [this] { paste(); });
    on(actions_.duplicate, [this] {
        editor_.editAndSelect(
            tr("duplicate"), [&](const Scope& scope) { return duplicateLayers(scope, editor_.selection()); });
    });
    on(actions_.remove, [this] { editor_.removeSelection(); });
    on(actions_.selectAll, [this] {
        NameSet names;
        for (const Layer& layer : editor_.diagram().network) names.insert(layer.name);
        editor_.select(std::move(names));
    });
    on(actions_.bypass, [this] { toggleBypass(); });
    on(actions_.rename, [this] {
        ask({tr("Rename"),
             {},
             [this, name = editor_.cursor()](int, const QString& typed) {
                 editor_.apply(tr("rename %1").arg(text(name)),
                               [&](const Scope& scope) { renameLayer(scope, name, typed.toStdString()); });
                 editor_.select({typed.toStdString()});
             },
             text(editor_.cursor())});
    });
}

void NetworkCommands::connectWiring() {
    on(actions_.wire, [this] { askForSource(); });
    on(actions_.unwire, [this] {
        const Layer reader = *editor_.only()->layer;
        const auto isRead = [&](const DrawnLayer& node) {
            return std::ranges::count(reader.from, node.layer->name) > 0;
        };
        askWhich(tr("Remove the wire from"), isRead, "it reads no layer.",
                 [this, reader](const std::string& source) {
                     editor_.apply(tr("remove a wire"), [&](const Scope& scope) {
                         pinPositions(scope.diagram);
                         espalier::disconnect(scope, {source, reader.name});
                     });
                 });
    });
    on(actions_.swapInputs, [this] {
        editor_.apply(tr("swap inputs"), [&](const Scope& scope) { rotateInputs(scope, editor_.cursor()); });
    });
    on(actions_.output, [this] {
        editor_.apply(tr("choose the output"), [&](const Scope& scope) {
            setOutput(scope, editor_.only()->isOutput ? "" : editor_.cursor());
        });
    });
    const auto share = [this](const std::string& owner) {
        editor_.apply(tr("change the sharing of weights"),
                      [&](const Scope& scope) { shareParameters(scope, editor_.cursor(), owner); });
    };
    on(actions_.unshare, [share] { share({}); });
    on(actions_.share, [this, share] {
        const DrawnLayer& user = *editor_.only();
        const auto suits = [&](const DrawnLayer& node) {
            return &node != &user && node.definition == user.definition && node.layer->share.empty();
        };
        askWhich(tr("Use the weights of"), suits, "no other layer of this type has weights of its own.",
                 share);
    });
}

void NetworkCommands::connectBlocks() {
    on(actions_.group, [this] { askToGroup(); });
    on(actions_.ungroup, [this] {
        editor_.editAndSelect(tr("ungroup"),
                              [&](const Scope& scope) { return ungroup(scope, editor_.cursor()); });
    });
    on(actions_.open, [this] { openBlock(); });
    on(actions_.leave, [this] { editor_.reveal(editor_.path()); });
    on(actions_.keep, [this] {
        const Path file = library_.keep(std::string(editor_.only()->layer->block));
        canvas_.remark(
            tr("It is now in the palette of every project, and is kept in %1.").arg(shortPath(file)), false);
    });
}

void NetworkCommands::connectView() {
    const auto zoom = [this](double factor) { canvas_.zoom(factor, QRectF(canvas_.rect()).center()); };
    on(actions_.zoomIn, [zoom] { zoom(1.25); });
    on(actions_.zoomOut, [zoom] { zoom(0.8); });
    on(actions_.fit, [this] { canvas_.fit(); });
    connect(actions_.leftToRight, &QAction::toggled, this, [this](bool isAcross) {
        editor_.setFlow(isAcross ? Flow::Across : Flow::Down);
        if (!editor_.selection().empty()) emit editor_.revealed();
    });
    on(actions_.find, [this] { askToFind(); });
    on(actions_.arrange, [this] {
        editor_.apply(tr("arrange"), [](const Scope& scope) { scope.diagram.layout.clear(); });
        canvas_.fit(0.5);
    });
}

void NetworkCommands::ask(Chooser::Question question, std::optional<QPointF> position) {
    const DrawnLayer* node = editor_.drawing().find(editor_.cursor());
    if (!position && node != nullptr) position = node->box.bottomLeft() + QPointF(kNodeWidth / 2 + 20, 8);
    chooser_->ask(std::move(question),
                  position ? canvas_.toView(*position).toPoint() : QPoint(canvas_.width() / 2 - 190, 40));
}

void NetworkCommands::askForLayer(const Joint& joint, std::optional<QPointF> position) {
    const auto add = [this, joint, position](int option, const QString& typed) {
        std::optional<Position> corner;
        if (position) {
            const QPointF point = snapped(*position - QPointF(kNodeWidth / 2, 0), editor_.drawing());
            corner = {point.x(), point.y()};
        }
        editor_.add(tr("add %1").arg(library_.options()[option].title), library_.take(option, typed), joint,
                    corner);
    };
    ask({.title = joint.source.empty() ? tr("Add a layer") : tr("Add after %1").arg(text(joint.source)),
         .options = library_.optionsAfter(editor_.drawing().find(joint.source)),
         .answer = add,
         .hint = tr("Settings may follow: conv 64 padding=same"),
         .query = LayerLibrary::nameIn},
        position);
}

void NetworkCommands::askWhich(const QString& title, const std::function<bool(const DrawnLayer&)>& offered,
                               const char* none, const Pick& pick) {
    Names names;
    std::vector<Option> options;
    // From the last, as the layer that is wanted is usually near.
    for (const DrawnLayer& node : std::views::reverse(editor_.drawing().nodes)) {
        if (!offered(node)) continue;
        names.push_back(node.layer->name);
        options.push_back(
            {text(names.back()), node.shape() + "   " + node.summary(), node.definition->family});
    }
    if (names.empty()) throw Error("{}", none);
    ask({title, std::move(options), [names, pick](int option, const QString&) { pick(names[option]); }});
}

void NetworkCommands::askForSource() {
    const auto canFeed = [this](const DrawnLayer& node) {
        return node.hasOutput() && &node != editor_.only();
    };
    askWhich(tr("Wire from"), canFeed, "there is no other layer to read.",
             [this, reader = editor_.cursor()](const std::string& source) {
                 editor_.apply(tr("wire %1 to %2").arg(text(source), text(reader)),
                               [&](const Scope& scope) { espalier::connect(scope, {source, reader}); });
             });
}

void NetworkCommands::askForTemplate() {
    Document& document = editor_.document();
    const std::shared_ptr<const Dataset> dataset = document.data().dataset;
    const DataOutline outline{dataset->binding.schema, dataset->binding.split.trainingSamples()};
    const Template* chosen = chooseTemplate(*canvas_.window(), outline);
    if (chosen == nullptr) return;
    const std::string& name = chosen->type;
    const QString description = tr("start from %1").arg(text(name));
    // A table has a target only for a network that learns one.
    if (DataSpec data = document.project().data; data.format().isSpreadsheet &&
                                                 outline.traits().window == 0 &&
                                                 learnsTarget(name) == outline.schema.target.shape.empty()) {
        data.targets.clear();
        data.merge.clear();
        data.settings.erase("target_scale");
        data.settings["task"] = learnsTarget(name) ? "auto" : "none";
        document.editData(description, data, name);
    } else if (data.settings.erase("tokeniser") > 0) {
        // A pretrained network's pieces say less than our own tokens.
        document.editData(description, data, name);
    } else {
        document.edit(description, [&](Project& project) { applyTemplate(project, outline, name); });
    }
    editor_.open({});
}

void NetworkCommands::askToFind() {
    const Project& project = editor_.document().project();
    const Definitions definitions(project.blocks);
    std::vector<Names> paths;
    std::vector<Option> options;
    for (const Layer& layer : expandBlocks(project).layers) {
        Names path = pathOf(layer.name);
        if (firstRepeatOf(path) != layer.name) continue;
        const Layer& own = *diagramAt(project, {path.begin(), path.end() - 1}).find(path.back());
        const DrawnLayer node{&own, &definitions.of(own)};
        options.push_back({text(layer.name).replace(".0.", " ▸ "), node.summary(), node.definition->family,
                           path.size() > 1});
        paths.push_back(std::move(path));
    }
    if (paths.empty()) throw Error("there are no layers yet.");
    ask({tr("Find a layer"), std::move(options),
         [this, paths](int option, const QString&) { editor_.reveal(paths[option]); }});
}

void NetworkCommands::askToGroup() {
    NameSet taken;
    for (const auto& [name, block] : editor_.document().project().blocks) taken.insert(name);
    const std::string suggested = Namer(taken).numbered("block");
    const auto group = [this](const std::string& name) {
        return [this, name](const Scope& scope) { return groupLayers(scope, editor_.selection(), name); };
    };
    if (const QString objection = editor_.objectionTo(group(suggested)); !objection.isEmpty())
        throw Error("{}", objection.toStdString());
    ask({tr("Name the block"),
         {},
         [this, group](int, const QString& typed) {
             std::string use;
             editor_.apply(tr("group into %1").arg(typed),
                           [&](const Scope& scope) { use = group(typed.toStdString())(scope); });
             editor_.select({use});
             emit editor_.revealed();
         },
         text(suggested)});
}

void NetworkCommands::copy() {
    Project project = editor_.document().project();
    Fragment fragment = copyOf(Scope(project, editor_.path()), editor_.selection());
    for (const Layer& layer : fragment.network) {
        const QRectF& box = editor_.drawing().find(layer.name)->box;
        fragment.layout[layer.name] = storedPosition(box.topLeft(), editor_.flow());
    }
    QApplication::clipboard()->setText(text(formatFragment(fragment)));
}

void NetworkCommands::paste() {
    Fragment fragment = at("the clipboard cannot be pasted",
                           [] { return parseFragment(QApplication::clipboard()->text().toStdString()); });
    const Joint joint = editor_.jointAtSelection();
    std::optional<Position> position;
    if (joint.source.empty() && !editor_.drawing().nodes.empty()) {
        const QPointF beyond = editor_.drawing().bounds().bottomRight() +
                               QPointF(1, 1) * (kColumnPitch - kNodeWidth),
                      inSight = canvas_.toDiagram({kRowPitch, kRowPitch});
        const QPointF free = editor_.flow() == Flow::Down ? QPointF(beyond.x(), inSight.y())
                                                          : QPointF(inSight.x(), beyond.y());
        const QPointF corner = snapped(free, editor_.drawing());
        position = {corner.x(), corner.y()};
    }
    editor_.add(tr("paste"), std::move(fragment), joint, position);
}

void NetworkCommands::toggleBypass() {
    const NameSet& names = editor_.selection();
    const bool bypass = std::ranges::none_of(
        names, [&](const std::string& name) { return editor_.drawing().find(name)->layer->bypass; });
    editor_.apply(bypass ? tr("bypass") : tr("end the bypass"), [&](const Scope& scope) {
        for (const std::string& name : names) {
            if (names.size() == 1 || editor_.drawing().find(name)->hasInput()) setBypass(scope, name, bypass);
        }
    });
}

void NetworkCommands::openBlock() { editor_.open(editor_.pathTo(editor_.cursor())); }

}  // namespace espalier::ui
