#include "ui/shell/main_window.h"

#include <QApplication>
#include <QCloseEvent>
#include <QMenu>
#include <QMessageBox>
#include <QScreen>
#include <QStackedWidget>
#include <QTabBar>
#include <QVBoxLayout>

#include "ui/annotation/annotator.h"
#include "ui/builder/network_view.h"
#include "ui/common/theme.h"
#include "ui/data/data_view.h"
#include "ui/data/pretrained_offer.h"
#include "ui/live/live_strip.h"
#include "ui/results/results_view.h"
#include "ui/shell/manual.h"
#include "ui/shell/recent_files.h"
#include "ui/shell/start_page.h"
#include "ui/shell/top_bar.h"
#include "ui/sweeps/improve_view.h"
#include "ui/sweeps/sweep_view.h"
#include "ui/training/train_view.h"

namespace espalier::ui {
namespace {

using Opened = FileCommands::Opened;

}  // namespace

MainWindow::MainWindow(const Gpu& gpu)
    : editor_(document_),
      run_(document_),
      sweep_(document_),
      actions_(*this, document_.history()),
      banner_(new Banner(tr("News"))),
      files_(*this, document_, run_, sweep_, *banner_),
      exports_(*this, document_, run_, *banner_),
      imports_(*this, document_, run_, files_, *banner_),
      runs_(document_, run_, *banner_, actions_.run),
      crashRecovery_(*this, document_, run_, files_) {
    resize(QSize(1280, 800).boundedTo(screen()->availableSize() - QSize(0, 40)));  // Room for the title bar.
    restoreGeometry(preferences().value("geometry").toByteArray());
    setAcceptDrops(true);
    buildViews(gpu);
    connectFileActions();
    connectRunActions();
    connectOtherActions();
    connect(&document_, &Document::changed, this, &MainWindow::refresh);
    connect(&document_.history(), &QUndoStack::cleanChanged, this, &MainWindow::refresh);
    connect(&run_, &LiveRun::changed, this, &MainWindow::refresh);
    connect(&files_, &FileCommands::opened, this, [this](Opened what) {
        goTo(what == Opened::Data                               ? Tab::Data
             : what == Opened::Project || what == Opened::Empty ? Tab::Network
             : what == Opened::Sweep                            ? Tab::Sweep
                                                                : Tab::Train);
        // A toy set is for watching, and would be over in the blink of an eye.
        constexpr double kStepsASecondInClass = 50;
        const bool isLesson = what == Opened::Example && document_.project().data.format().isGenerated;
        run_.setPace(isLesson ? kStepsASecondInClass : 0);
        const bool showsPictures = what == Opened::Example && document_.project().data.format().hasPictures &&
                                   document_.project().data.task() != nullptr;
        trainView_->turnTo(isLesson || showsPictures ? TrainView::Page::Predictions
                                                     : TrainView::Page::Curves);
        if (what == Opened::Example) runs_.train();
    });
    connect(&document_, &Document::dataChanged, this, [this] {
        if (document_.isLoading()) return;
        if (!document_.data().dataset && topBar_->tabs().currentIndex() != static_cast<int>(Tab::Data) &&
            (run_.status().state == RunState::None || !document_.file().empty()) && !run_.isActive())
            goTo(Tab::Data);
    });
    refresh();
    pages_->currentWidget()->setFocus();
}

// The views refer to members, and so must go before them.
MainWindow::~MainWindow() {
    document_.history().disconnect();
    commitTyping();
    delete centralWidget();
}

void MainWindow::buildViews(const Gpu& gpu) {
    topBar_ = new TopBar(actions_, document_, run_, gpu);
    pages_ = new QStackedWidget;
    auto* dataView = new DataView(document_, run_);
    pages_->addWidget(dataView);
    connectPretrained(dataView->pretrainedOffer());
    connect(&dataView->annotator(), &Annotator::saveWanted, this, [this] { files_.save(); });
    connect(&dataView->annotator(), &Annotator::trainingWanted, this, [this] { runs_.train(); });
    connect(&dataView->annotator(), &Annotator::refused, banner_, &Banner::showError);
    pages_->addWidget(new NetworkView(editor_, actions_.network));
    pages_->addWidget(trainView_ = new TrainView(document_, run_, actions_.run));
    pages_->addWidget(new ResultsView(document_, run_, actions_));
    auto* sweepView = new SweepView(document_, sweep_, run_);
    pages_->addWidget(sweepView);
    pages_->addWidget(improveView_ = new ImproveView(document_, run_));
    connect(improveView_, &ImproveView::refused, banner_, &Banner::showError);
    connect(improveView_, &ImproveView::designUsed, this, [this](const QString& news) {
        banner_->offer(news, {{tr("Train it"), [this] { runs_.train(); }}, {tr("Dismiss"), [] {}}});
    });
    connect(sweepView, &SweepView::improvementWanted, actions_.run.improve, &QAction::trigger);
    connect(sweepView, &SweepView::refused, banner_, &Banner::showError);
    connect(sweepView, &SweepView::noted, banner_, &Banner::showNews);
    connect(sweepView, &SweepView::runOpened, this, [this] { goTo(Tab::Train); });
    pages_->addWidget(new StartPage(
        {actions_.openData, actions_.openFolder, actions_.openProject, actions_.importModel},
        [this](const Example& example) { files_.openExample(example); },
        [this](const Path& path) { open(path); }));
    QFrame* page = frame("page");
    auto* layout = new QVBoxLayout(page);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->setSpacing(0);
    layout->addWidget(topBar_);
    for (Banner* banner : {crashRecovery_.editsBanner(), crashRecovery_.dataBanner(), banner_})
        layout->addWidget(banner);
    layout->addWidget(pages_, 1);
    layout->addWidget(liveStrip_ = new LiveStrip(document_));
    connect(actions_.network.live, &QAction::toggled, this, &MainWindow::refresh);
    setCentralWidget(page);
    connect(&topBar_->tabs(), &QTabBar::currentChanged, this, [this] {
        refresh();
        pages_->currentWidget()->setFocus();
    });
}

void MainWindow::on(QAction* action, const std::function<void()>& work) {
    connect(action, &QAction::triggered, this, [this, work] {
        commitTyping();
        work();
    });
}

void MainWindow::connectFileActions() {
    connect(actions_.recent, &QMenu::aboutToShow, this, [this] {
        actions_.recent->clear();
        for (const QString& file : recentFiles())
            on(actions_.recent->addAction(shortPath(toPath(file)).replace('&', "&&")),
               [this, file] { open(toPath(file)); });
        if (actions_.recent->isEmpty()) actions_.recent->addAction(tr("Nothing yet"))->setEnabled(false);
    });
    on(actions_.openData, [this] {
        files_.askToOpen(
            tr("Open Data"), QFileDialog::ExistingFile,
            tr("Data (*.csv *.tsv *.tab *.arff *.ts *.txt *.dat *.xlsx *.gz *.npy *.npz *.h5 *.hdf5 *.svm "
               "*.libsvm *.train *.bf *.bin);;All files (*)"));
    });
    on(actions_.openFolder,
       [this] { files_.askToOpen(tr("Open a Folder of Images, or a Run"), QFileDialog::Directory); });
    on(actions_.openProject, [this] {
        files_.askToOpen(tr("Open Project"), QFileDialog::ExistingFile, tr("Espalier projects (*.espalier)"));
    });
    on(actions_.importModel, [this] {
        files_.askToOpen(tr("Import a Model"), QFileDialog::ExistingFile,
                         tr("Models (*.onnx *.safetensors *.h5)"));
    });
    on(actions_.takePictures, [this] { files_.takePictures(); });
    on(actions_.recordSounds, [this] { files_.recordSounds(); });
    on(actions_.save, [this] { files_.save(); });
    on(actions_.saveAs, [this] { files_.saveAs(); });
    on(actions_.close, [this] { files_.close(); });
    on(actions_.quit, [this] { close(); });
    on(actions_.newNetwork, [this] { files_.openEmpty(); });
    connect(&exports_, &ExportCommands::int8TrainingWanted, &runs_, &RunCommands::trainForInt8);
    on(actions_.exportModel, [this] { files_.attempt([&] { exports_.exportModel(); }); });
    for (QAction* action : actions_.diagramExports + actions_.slideExports)
        on(action, [this, action] {
            files_.attempt([&] {
                exports_.exportDiagram(action->data().toString(),
                                       actions_.slideExports.contains(action) ? DiagramForm::Slide
                                       : editor_.flow() == Flow::Across       ? DiagramForm::Across
                                                                              : DiagramForm::Down);
            });
        });
    on(actions_.pack, [this] { files_.attempt([&] { exports_.pack(); }); });
}

void MainWindow::connectRunActions() {
    const RunActions& actions = actions_.run;
    on(actions.train, [this] { runs_.train(); });
    on(actions.pause, [this] { run_.pause(); });
    on(actions.resume, [this] { run_.resume(); });
    on(actions.stop, [this] { run_.stop(); });
    on(actions.step, [this] { runs_.step(); });
    on(actions.fork, [this] { runs_.fork(Which::Best); });
    on(actions.forkLast, [this] { runs_.fork(Which::Last); });
    on(actions.fromWeights, [this] { imports_.loadWeights(); });
    on(actions.fineTune, [this] { files_.attempt([this] { imports_.fineTune(); }); });
    connect(&imports_, &ImportCommands::weightsChosen, &runs_,
            [this](const Inheritance& weights) { runs_.trainFrom(weights); });
    connect(&run_, &LiveRun::refused, banner_, &Banner::showError);
    on(actions.improve, [this] {
        goTo(Tab::Improve);
        improveView_->start();
    });
    on(actions.findRate, [this] { goTo(Tab::Train); });
    connect(&runs_, &RunCommands::tabWanted, this, &MainWindow::goTo);
    connect(&runs_, &RunCommands::layersWanted, this, [this] {
        goTo(Tab::Train);
        trainView_->turnTo(TrainView::Page::Layers);
    });
    connect(trainView_, &TrainView::refused, banner_, &Banner::showError);
}

void MainWindow::connectPretrained(PretrainedOffer& offer) {
    const auto bringUp = [this, &offer] {
        goTo(Tab::Data);
        offer.bringUp();
    };
    on(actions_.run.pretrained, bringUp);
    on(actions_.run.unfreeze, [this] { runs_.unfreeze(); });
    connect(&runs_, &RunCommands::pretrainedWanted, this, bringUp);
    connect(&offer, &PretrainedOffer::readyToTrain, this, [this] { runs_.train(); });
    connect(&imports_, &ImportCommands::pretrainedGiven, &offer, &PretrainedOffer::use);
}

void MainWindow::connectOtherActions() {
    actions_.darkTheme->setChecked(theme::isDark());
    on(actions_.darkTheme, [this] {
        preferences().setValue("dark", actions_.darkTheme->isChecked());
        theme::apply(actions_.darkTheme->isChecked());
    });
    for (int tab = 0; tab < actions_.tabs.size(); ++tab) {
        on(actions_.tabs[tab], [this, tab] { goTo(static_cast<Tab>(tab)); });
    }
    on(actions_.manual, [this] {
        auto* manual = findChild<Manual*>();
        if (manual == nullptr) manual = new Manual(this);
        manual->show();
        manual->activateWindow();
    });
    on(actions_.about, [this] {
        QMessageBox::about(
            this, tr("About Espalier"),
            tr("Espalier %1\n\nA workbench for neural networks. Its source is under the MIT licence. This "
               "program uses Qt and QCustomPlot, and is under the GNU GPL, version 3.")
                .arg(QApplication::applicationVersion()));
    });
}

void MainWindow::refresh() {
    const bool open = document_.isOpen();
    setWindowTitle(open ? tr("%1[*] – Espalier").arg(document_.name()) : "Espalier[*]");
    setWindowModified(!document_.history().isClean());
    topBar_->setVisible(open);
    pages_->setCurrentIndex(open ? topBar_->tabs().currentIndex() : pages_->count() - 1);
    const bool showsLive =
        actions_.network.live->isChecked() && pages_->currentIndex() == static_cast<int>(Tab::Network);
    // The pages that are out of sight need more room than the strip leaves.
    if (showsLive) pages_->setMinimumHeight(pages_->currentWidget()->minimumSizeHint().height());
    liveStrip_->setVisible(showsLive);
    if (!showsLive) pages_->setMinimumHeight(0);
    for (QAction* action :
         actions_.tabs + actions_.diagramExports + actions_.slideExports +
             QList{actions_.run.improve, actions_.pack, actions_.save, actions_.saveAs, actions_.close})
        action->setEnabled(open);
    actions_.exportModel->setEnabled(run_.hasWeights());
}

void MainWindow::goTo(Tab tab) {
    topBar_->tabs().setCurrentIndex(static_cast<int>(tab));
    pages_->currentWidget()->setFocus();
}

void MainWindow::commitTyping() {
    if (QWidget* field = focusWidget(); field != nullptr && field->inherits("QLineEdit")) field->clearFocus();
}

void MainWindow::closeEvent(QCloseEvent* event) {
    commitTyping();
    preferences().setValue("geometry", saveGeometry());
    event->setAccepted(files_.close());
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
    event->setAccepted(!droppedFile(*event).isEmpty());
}

void MainWindow::dropEvent(QDropEvent* event) {
    // Later, so that the program that is dragged from does not wait for our questions.
    QTimer::singleShot(0, this, [this, path = toPath(droppedFile(*event))] { open(path); });
    event->acceptProposedAction();
}

}  // namespace espalier::ui
