// Carries out the actions that edit the network, asking in the chooser where one needs a choice.
#pragma once

#include "ui/builder/chooser.h"
#include "ui/builder/layer_library.h"
#include "ui/canvas/canvas.h"
#include "ui/common/actions.h"

namespace espalier::ui {

class NetworkCommands : public QObject {
    Q_OBJECT
public:
    NetworkCommands(const NetworkActions& actions, Editor& editor, LayerLibrary& library, Canvas& canvas);

    /// They can be used only while the canvas is in sight.
    void setActive(bool active);

private:
    using Pick = std::function<void(const std::string& name)>;

    void connectEditing();
    void connectWiring();
    void connectBlocks();
    void connectView();
    /// An Error from `work` is remarked on the canvas.
    void on(QAction* action, const std::function<void()>& work);
    void enableActions();

    void ask(Chooser::Question question, std::optional<QPointF> position = {});
    void askForLayer(const Joint& joint, std::optional<QPointF> position = {});
    /// Throws `none` if no layer is `offered`.
    void askWhich(const QString& title, const std::function<bool(const DrawnLayer&)>& offered,
                  const char* none, const Pick& pick);
    void askForSource();
    void askForTemplate();
    void askToFind();
    void askToGroup();
    void copy();
    void paste();
    void toggleBypass();
    void openBlock();

    const NetworkActions& actions_;
    Editor& editor_;
    LayerLibrary& library_;
    Canvas& canvas_;
    Chooser* chooser_;
    bool active_ = false;
};

}  // namespace espalier::ui
