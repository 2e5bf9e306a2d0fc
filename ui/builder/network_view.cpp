#include "ui/builder/network_view.h"

#include <QHBoxLayout>
#include <QKeyEvent>
#include <QMenu>
#include <QToolButton>
#include <numeric>

#include "core/base/text.h"
#include "ui/builder/budget_strip.h"
#include "ui/builder/palette.h"
#include "ui/builder/problem_list.h"
#include "ui/builder/summary_table.h"
#include "ui/common/preferences.h"
#include "ui/common/widgets.h"
#include "ui/inspector/inspector.h"

namespace espalier::ui {
namespace {

QString locationText(const Editor& editor) {
    QStringList steps{QObject::tr("Network")};
    for (const std::string& step : editor.path()) steps << text(step);
    return steps.join("  ▸  ");
}

QString sizeText(const Editor& editor) {
    const LoweredNetwork* network = editor.document().network();
    if (editor.block() != nullptr)
        return QObject::tr("Edits reach every use of %1").arg(text(editor.blockName()));
    if (network == nullptr || network->expanded.empty()) return {};
    const int64_t parameters = network->parameters();
    const int64_t layers =
        std::ssize(network->expanded) - std::ranges::count_if(network->expanded, &Layer::isBlock);
    const Integers byLayer = network->trainableParameters();
    const int64_t trainable = std::reduce(byLayer.begin(), byLayer.end());
    return text(counted(layers, "layer") + ", " + counted(parameters, "parameter")) +
           (trainable < parameters ? QObject::tr(", %1 trainable").arg(countText(trainable)) : QString());
}

}  // namespace

NetworkView::NetworkView(Editor& editor, const NetworkActions& actions)
    : editor_(editor),
      actions_(actions),
      library_(editor),
      canvas_(new Canvas(editor)),
      commands_(new NetworkCommands(actions, editor, library_, *canvas_)),
      rows_(new QSplitter(Qt::Vertical)) {
    auto* inspector = new Inspector(editor, actions);
    addWidget(new Palette(library_, editor, *canvas_));
    addWidget(makeMiddle());
    addWidget(inspector);
    setFocusProxy(canvas_);
    setStretchFactor(1, 1);
    setSizes({256, 700, 304});
    restoreState(preferences().value("network/columns").toByteArray());
    rows_->restoreState(preferences().value("network/rows").toByteArray());
    for (QSplitter* splitter : {static_cast<QSplitter*>(this), rows_}) {
        splitter->setHandleWidth(1);
        splitter->setChildrenCollapsible(false);
    }

    // A plain key belongs to whichever field has the focus, so those act on the canvas alone.
    for (QAction* action : actions.every) {
        const QKeyCombination key = action->shortcut()[0];
        const bool isPlain =
            key.keyboardModifiers() == Qt::NoModifier && (key.key() < Qt::Key_F1 || key.key() > Qt::Key_F35);
        action->setShortcutContext(isPlain ? Qt::WidgetShortcut : Qt::WindowShortcut);
        canvas_->addAction(action);
    }
    actions.leftToRight->setChecked(preferences().value("network/across").toBool());
    canvas_->setContextMenuPolicy(Qt::CustomContextMenu);
    connect(canvas_, &QWidget::customContextMenuRequested, this, &NetworkView::showContextMenu);
    connect(actions.settings, &QAction::triggered, inspector, &Inspector::focusSettings);
}

NetworkView::~NetworkView() {
    QSettings stored = preferences();
    if (testAttribute(Qt::WA_WState_ExplicitShowHide) && width() > minimumSizeHint().width()) {
        stored.setValue("network/columns", saveState());
        stored.setValue("network/rows", rows_->saveState());
    }
    stored.setValue("network/summary", actions_.summary->isChecked());
    stored.setValue("network/across", actions_.leftToRight->isChecked());
}

QWidget* NetworkView::makeToolBar() {
    QFrame* bar = frame("toolBar");
    QToolButton* leave = toolButton(actions_.leave);
    QLabel* index = label({}, "heading");
    QLabel* size = label({}, "muted");
    index->setMinimumWidth(1);
    size->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    auto* layout = new QHBoxLayout(bar);
    layout->setContentsMargins(12, 4, 8, 4);
    layout->setSpacing(2);
    layout->addWidget(leave);
    layout->addWidget(index);
    layout->addSpacing(10);
    layout->addWidget(size, 1);
    for (QAction* action : {actions_.add, actions_.group, actions_.find, actions_.arrange, actions_.zoomOut,
                            actions_.zoomIn, actions_.fit, actions_.summary, actions_.budget, actions_.live})
        layout->addWidget(toolButton(action));
    connect(&editor_, &Editor::changed, this, [=, this] {
        leave->setVisible(!editor_.path().empty());
        index->setText(locationText(editor_));
        size->setText(sizeText(editor_));
    });
    return bar;
}

QWidget* NetworkView::makeMiddle() {
    auto* summary = new SummaryTable(editor_);
    auto* problems = new ProblemList(editor_);
    rows_->addWidget(canvas_);
    rows_->addWidget(summary);
    rows_->setStretchFactor(0, 1);
    rows_->setSizes({400, 220});
    auto* middle = new QWidget;
    middle->setFocusProxy(canvas_);
    auto* layout = new QVBoxLayout(middle);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->setSpacing(0);
    layout->addWidget(makeToolBar());
    layout->addWidget(new BudgetStrip(editor_.document(), *actions_.budget));
    layout->addWidget(rows_, 1);
    layout->addWidget(problems);

    actions_.summary->setChecked(preferences().value("network/summary").toBool());
    summary->setVisible(actions_.summary->isChecked());
    connect(actions_.summary, &QAction::toggled, summary, &QWidget::setVisible);
    connect(actions_.nextProblem, &QAction::triggered, problems, &ProblemList::goToNext);
    connect(actions_.fix, &QAction::triggered, problems, &ProblemList::fixFirst);
    return middle;
}

void NetworkView::showContextMenu(QPoint point) {
    auto* menu = new QMenu(this);
    menu->setAttribute(Qt::WA_DeleteOnClose);
    const NetworkActions& all = actions_;
    for (const QList<QAction*>& group :
         {QList{all.add, all.open, all.rename, all.bypass},
          QList{all.cut, all.copy, all.paste, all.duplicate, all.remove},
          QList{all.wire, all.unwire, all.swapInputs, all.share, all.unshare, all.output},
          QList{all.group, all.ungroup, all.keep, all.leave}}) {
        for (QAction* action : group) {
            if (action->isEnabled()) menu->addAction(action);
        }
        menu->addSeparator();
    }
    menu->popup(canvas_->mapToGlobal(point));
}

void NetworkView::showEvent(QShowEvent* /*event*/) { commands_->setActive(true); }

void NetworkView::hideEvent(QHideEvent* /*event*/) { commands_->setActive(false); }

void NetworkView::keyPressEvent(QKeyEvent* event) {
    if (event->key() == Qt::Key_Escape) canvas_->setFocus();
    event->setAccepted(event->key() == Qt::Key_Escape);
}

}  // namespace espalier::ui
