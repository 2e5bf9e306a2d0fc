#include "ui/shell/top_bar.h"

#include <QHBoxLayout>
#include <QProgressBar>
#include <QPushButton>
#include <QStyle>
#include <QTabBar>

#include "ui/common/theme.h"
#include "ui/common/widgets.h"
#include "ui/shell/device_box.h"

namespace espalier::ui {
namespace {

QPushButton* buttonFor(QAction* action) {
    QPushButton* push = button(action);
    push->setFocusPolicy(Qt::TabFocus);
    push->setMinimumWidth(96);
    return push;
}

}  // namespace

TopBar::TopBar(const Actions& actions, const Document& document, LiveRun& run, const Gpu& gpu)
    : tabs_(new QTabBar) {
    setObjectName("topBar");
    tabs_->setDrawBase(false);
    tabs_->setAccessibleName(tr("Places"));
    for (const QAction* index : actions.tabs) tabs_->addTab(index->iconText());

    auto* progress = new QProgressBar;
    progress->setAccessibleName(tr("Training progress"));
    progress->setRange(0, 1000);
    progress->setTextVisible(false);
    progress->setMaximumWidth(140);
    QLabel* percent = label({}, "muted");
    percent->setFixedWidth(44);
    QPushButton* train = buttonFor(actions.run.train);
    QPushButton* pause = buttonFor(actions.run.pause);
    QPushButton* resume = buttonFor(actions.run.resume);
    // It can still be pressed, and then leads to what is in the way.
    const auto showReadiness = [train, &document, usual = train->toolTip()] {
        const QString obstacle = document.obstacle();
        if (train->property("primary") != obstacle.isEmpty()) {
            train->setProperty("primary", obstacle.isEmpty());
            train->setIcon(
                theme::icon("train", obstacle.isEmpty() ? &theme::Colours::surface : &theme::Colours::muted));
            train->style()->polish(train);
        }
        train->setToolTip(obstacle.isEmpty() ? usual : ui::toolTip(obstacle));
    };
    connect(&document, &Document::changed, this, showReadiness);
    connect(&document, &Document::dataChanged, this, showReadiness);

    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins(8, 0, 16, 0);
    layout->setSpacing(8);
    layout->addWidget(tabs_);
    layout->addStretch();
    layout->addWidget(progress);
    layout->addWidget(percent);
    layout->addWidget(new DeviceBox(run, gpu));
    layout->addSpacing(8);
    for (QPushButton* push : {pause, resume, buttonFor(actions.run.stop), train}) layout->addWidget(push);

    const auto refresh = [=, &run] {
        const RunStatus& status = run.status();
        const auto done = static_cast<int>(status.precomputed ? qRound(1000 * *status.precomputed)
                                           : status.state == RunState::Finished ? 1000
                                           : status.totalSteps > 0 ? 1000 * status.step / status.totalSteps
                                                                   : 0);
        progress->setValue(done);
        progress->setVisible(status.state != RunState::None);
        percent->setText(status.state == RunState::None ? QString() : tr("%1%").arg(done / 10));
        const bool resumable = status.state == RunState::Paused || status.state == RunState::Stopped;
        pause->setVisible(!resumable);
        resume->setVisible(resumable);
    };
    connect(&run, &LiveRun::changed, this, refresh);
    refresh();
}

}  // namespace espalier::ui
