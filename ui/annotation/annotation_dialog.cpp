#include "ui/annotation/annotation_dialog.h"

#include <QButtonGroup>
#include <QCheckBox>
#include <QInputDialog>
#include <QListWidget>
#include <QPushButton>
#include <QShortcut>
#include <QSlider>
#include <QVBoxLayout>

#include "core/base/text.h"
#include "core/train/run_folder.h"
#include "ui/annotation/annotation_canvas.h"
#include "ui/annotation/annotation_edits.h"
#include "ui/common/widgets.h"
#include "ui/document/dialogs.h"
#include "ui/plots/scene_pictures.h"

namespace espalier::ui {

AnnotationDialog::AnnotationDialog(QWidget& from, Document& document, LiveRun& run, Rows rows, int index)
    : QDialog(from.window()),
      document_(document),
      run_(run),
      book_(document.data().pictures().value().samples, document.project().data.annotations),
      rows_(std::move(rows)),
      canvas_(new AnnotationCanvas(book_)),
      classes_(new QListWidget),
      status_(paragraph({}, "body")),
      news_(paragraph()),
      showsProposal_(new QCheckBox(tr("Show the proposal"))) {
    setAttribute(Qt::WA_DeleteOnClose);
    setAccessibleName(tr("Annotation"));
    status_->setAccessibleName(tr("About the annotation"));
    news_->setAccessibleName(tr("About the proposal"));
    auto* middle = new QHBoxLayout;
    middle->addWidget(canvas_, 1);
    auto* layout = new QVBoxLayout(this);
    layout->addLayout(makeTools());
    middle->addWidget(makePanel());
    layout->addLayout(middle, 1);
    layout->addLayout(makeFooter());
    saver_.setSingleShot(true);
    saver_.setInterval(400);
    connect(&saver_, &QTimer::timeout, this, [this] {
        if (canvas_->isDragging()) return saver_.start();
        attempt([&] { book_.save(); });
    });
    connect(canvas_, &AnnotationCanvas::edited, this, &AnnotationDialog::changed);
    connect(&run, &LiveRun::changed, this, &AnnotationDialog::followRun);
    connect(&document, &Document::dataChanged, this, [this] {
        if (document_.isLoading() || !std::exchange(awaitsRun_, false)) return;
        document_.obstacle().isEmpty() ? emit trainingWanted() : news_ -> setText(document_.obstacle());
    });
    for (const Job* job : {&loader_, &predictor_})
        connect(job, &Job::failed, this,
                [this](const QString& message) { news_->setText(sentence(message)); });
    resize(from.window()->size() * 0.94);
    listClasses(book_.hasMasks() ? 1 : 0);
    turnTo(index);
    followRun();
    open();
    canvas_->setFocus();
}

QPushButton* AnnotationDialog::addCommand(QBoxLayout& to, const QString& words, const QKeySequence& key,
                                          const QString& help, const std::function<void()>& work) {
    QPushButton* push = button(words);
    push->setFocusPolicy(Qt::NoFocus);  // The keys belong to the picture.
    push->setAutoDefault(false);
    new QShortcut(key, this, push, &QPushButton::click);
    push->setToolTip(ui::toolTip(QString("%1 (%2)").arg(help, key.toString(QKeySequence::NativeText))));
    // A key that is pressed during a stroke would part that from its step of undo.
    connect(push, &QPushButton::clicked, this, [this, work] {
        if (canvas_->isDragging()) canvas_->refresh();
        attempt(work);
    });
    to.addWidget(push);
    return push;
}

QLayout* AnnotationDialog::makeTools() {
    using Tool = AnnotationCanvas::Tool;
    auto* row = new QHBoxLayout;
    const auto changing = [this](const std::function<void()>& work) {
        return [this, work] {
            work();
            canvas_->refresh();
            changed();
        };
    };
    if (book_.hasMasks()) {
        auto* tools = new QButtonGroup(this);
        tools->addButton(addCommand(*row, tr("Brush"), Qt::Key_B, tr("Paints the chosen class"),
                                    [this] { canvas_->setTool(Tool::Brush); }));
        tools->addButton(addCommand(*row, tr("Fill"), Qt::Key_F,
                                    tr("Fills an outline, or a painted patch, with the chosen class"),
                                    [this] { canvas_->setTool(Tool::Fill); }));
        tools->addButton(addCommand(*row, tr("Eraser"), Qt::Key_E,
                                    tr("Makes pixels unpainted, so that training ignores them"),
                                    [this] { canvas_->setTool(Tool::Eraser); }));
        for (QAbstractButton* tool : tools->buttons()) {
            tool->setCheckable(true);
            tool->setProperty("quiet", true);
        }
        tools->buttons().front()->setChecked(true);
        auto* size = new QSlider(Qt::Horizontal);
        size->setAccessibleName(tr("Brush size"));
        size->setToolTip(ui::toolTip(tr("The size of the brush and the eraser ([ and ])")));
        size->setFocusPolicy(Qt::NoFocus);
        size->setFixedWidth(120);
        size->setRange(2, 100);
        connect(size, &QSlider::valueChanged, canvas_, &AnnotationCanvas::setBrushSize);
        size->setValue(16);
        new QShortcut(Qt::Key_BracketLeft, this, size, [size] { size->setValue(size->value() * 3 / 4); });
        new QShortcut(Qt::Key_BracketRight, this, size,
                      [size] { size->setValue(size->value() * 4 / 3 + 1); });
        row->addWidget(size);
    } else {
        addCommand(*row, tr("Delete"), QKeySequence::Delete, tr("Deletes the chosen box"),
                   [this] { canvas_->deleteChosenBox(); });
        addCommand(*row, tr("No objects"), Qt::Key_N,
                   tr("Takes all boxes away, and counts the picture as background"),
                   changing([this] { book_.edit().boxes.clear(); }));
    }
    row->addSpacing(12);
    addCommand(*row, tr("Undo"), QKeySequence::Undo, tr("Takes back the last change to this picture"),
               changing([this] { book_.undo(); }));
    addCommand(*row, tr("Redo"), Qt::CTRL | Qt::SHIFT | Qt::Key_Z, tr("Makes it again"),
               changing([this] { book_.redo(); }));
    addCommand(*row, tr("Reset"), Qt::Key_R, tr("Discards what was drawn on this picture"),
               changing([this] { book_.reset(); }));
    row->addStretch();
    addCommand(*row, tr("Zoom out"), Qt::Key_Minus, tr("The wheel zooms too, and the right button pans"),
               [this] { canvas_->zoomBy(1 / 1.5); });
    addCommand(*row, tr("Zoom in"), Qt::Key_Plus, tr("The wheel zooms too, and the right button pans"),
               [this] { canvas_->zoomBy(1.5); });
    addCommand(*row, tr("Fit"), Qt::Key_0, tr("Shows the whole picture"), [this] { canvas_->fit(); });
    return row;
}

QWidget* AnnotationDialog::makePanel() {
    auto* panel = new QWidget;
    panel->setFixedWidth(220);
    auto* column = new QVBoxLayout(panel);
    column->setContentsMargins(6, 0, 0, 0);
    classes_->setAccessibleName(tr("Classes"));
    classes_->setFocusPolicy(Qt::NoFocus);
    connect(classes_, &QListWidget::clicked, this,
            [this](const QModelIndex& index) { canvas_->setLabel(index.row()); });
    for (int index = 0; index < 9; ++index)
        new QShortcut(Qt::Key_1 + index, this, this, [this, index] {
            if (index < classes_->count()) listClasses(index);
        });
    column->addWidget(label(tr("Classes"), "heading"));
    column->addWidget(classes_, 1);
    auto* naming = new QHBoxLayout;
    addCommand(*naming, tr("Add..."), Qt::Key_L, tr("Names a new class"), [this] { askForClass(false); });
    addCommand(*naming, tr("Rename..."), Qt::Key_F2, tr("Gives the chosen class another name"),
               [this] { askForClass(true); });
    column->addLayout(naming);
    column->addSpacing(10);
    column->addWidget(label(tr("Model"), "heading"));
    column->addWidget(news_);
    train_ = addCommand(*column, tr("Train"), Qt::Key_F5, tr("Trains on all that is annotated so far"),
                        [this] { train(); });
    train_->setProperty("primary", true);
    accept_ = addCommand(*column, tr("Accept the proposal"), Qt::Key_A,
                         tr("Makes it this picture's annotation, which you can then correct"), [this] {
                             book_.accept(canvas_->proposal());
                             changed();
                         });
    showsProposal_->setChecked(true);
    showsProposal_->setShortcut(Qt::Key_P);
    showsProposal_->setFocusPolicy(Qt::NoFocus);
    showsProposal_->setToolTip(ui::toolTip(tr("Hides it, to show the picture beneath (P)")));
    connect(showsProposal_, &QCheckBox::toggled, this, &AnnotationDialog::showProposal);
    column->addWidget(showsProposal_);
    return panel;
}

QLayout* AnnotationDialog::makeFooter() {
    auto* row = new QHBoxLayout;
    row->addWidget(status_, 1);
    addCommand(*row, tr("Previous"), Qt::Key_Left, tr("The picture before"), [this] { turnTo(index_ - 1); });
    addCommand(*row, tr("Next"), Qt::Key_Right, tr("The next picture"), [this] { turnTo(index_ + 1); });
    addCommand(*row, tr("Close"), Qt::CTRL | Qt::Key_W, tr("All is saved as you go"), [this] { reject(); });
    return row;
}

bool AnnotationDialog::attempt(const std::function<void()>& work) {
    try {
        work();
        return true;
    } catch (const std::exception& error) {
        status_->setText(sentence(text(error.what())));
        setRole(*status_, "error");
        return false;
    }
}

void AnnotationDialog::turnTo(int index) {
    constexpr int kLongestSide = 8192;
    if (!attempt([&] { book_.save(); })) return;
    index_ = std::clamp(index, 0, static_cast<int>(rows_.size()) - 1);
    setWindowTitle(tr("Picture %1 of %2").arg(countText(index_ + 1), countText(std::ssize(rows_))));
    const Scenes& scenes = *book_.samples().scenes;
    const int32_t row = rows_[index_];
    QImage picture;
    const bool isSound = attempt([&] {
        book_.turnTo(row);
        picture = scenePicture(scenes, row, kLongestSide);
    });
    canvas_->display(picture, scenes.sizes[row]);
    listClasses(classes_->currentRow());
    if (isSound) describe();
    findProposal();
}

void AnnotationDialog::listClasses(int current) {
    classes_->clear();
    for (int label = 0; const std::string& name : book_.classes()) {
        auto* item = new QListWidgetItem(
            (label < 9 ? QString("%1  ").arg(label + 1) : QString()) + text(name), classes_);
        item->setIcon(swatchOf(book_.hasMasks() ? colourOfMask(label) : colourOfBox(label)));
        ++label;
    }
    classes_->setCurrentRow(std::min(current, classes_->count() - 1));
    canvas_->setLabel(classes_->currentRow());
}

void AnnotationDialog::askForClass(bool renames) {
    const int current = classes_->currentRow();
    const std::string name =
        QInputDialog::getText(this, tr("Class"), tr("The name of the class:"), QLineEdit::Normal,
                              renames ? text(book_.classes()[current]) : QString())
            .simplified()
            .toStdString();
    if (name.empty()) return;
    if (renames) book_.renameClass(current, name);
    listClasses(book_.addClass(name));
    showProposal();
}

void AnnotationDialog::changed() {
    saver_.start();
    describe();
    if (!book_.hasMasks()) showProposal();
}

void AnnotationDialog::describe() {
    const Annotation& present = book_.present();
    const bool isNew = present.origin == Annotation::Origin::None;
    QString words = book_.hasMasks() ? (isNew ? tr("Paint a few strokes of each class, the background too. "
                                                   "Unpainted pixels are ignored.")
                                              : QString())
                    : isNew ? tr("Drag a box around every object. Hold Shift to begin inside another box.")
                    : present.boxes.empty() ? tr("It has no objects, and counts as background. ")
                                            : tr("It has %1; all else counts as background. ")
                                                  .arg(text(counted(std::ssize(present.boxes), "box")));
    if (present.origin == Annotation::Origin::Data)
        words += tr("This is the data's own annotation. Changes go into a copy.");
    if (present.origin == Annotation::Origin::Drawn)
        words += tr("Saved as you go, in %1.").arg(pathText(document_.project().data.annotations.filename()));
    status_->setText(QString("%1. %2").arg(text(book_.samples().ids.front()[rows_[index_]]), words));
    setRole(*status_, "body");
}

void AnnotationDialog::train() {
    if (run_.isActive()) return run_.stop();
    book_.save();
    book_.takeNews();
    news_->setText(tr("Reading the annotations…"));
    readAnnotations(document_);
    awaitsRun_ = true;
}

void AnnotationDialog::followRun() {
    const RunStatus& status = run_.status();
    train_->setText(run_.isActive() ? tr("Stop") : tr("Train"));
    train_->setAccessibleName(train_->text());

    if (run_.isActive())
        return news_->setText(tr("Training: %1%. You can go on annotating.")
                                  .arg(100 * status.step / std::max<int64_t>(1, status.totalSteps)));
    if (!run_.hasWeights() || run_.schema().target.task != book_.samples().scenes->task)
        return news_->setText(status.state == RunState::Failed
                                  ? tr("The run has failed. The Train tab says why.")
                                  : tr("Annotate a few pictures and train. It then proposes the rest."));
    const std::pair stamp{run_.folder(), timeOfLastSave(run_.folder())};
    if (std::exchange(modelStamp_, stamp) == stamp) return;
    loader_.start([this, folder = run_.folder()](const OnProgress&) {
        return [this, model = std::make_shared<const Model>(
                          loadCheckpoint(checkpointPath(folder, Which::Best), Tensors::WeightsOnly).model)] {
            model_ = model;
            findProposal();
        };
    });
}

void AnnotationDialog::findProposal() {
    prediction_.reset();
    predictor_.cancel();
    showProposal();
    if (!model_) return;
    if (!run_.isActive()) news_->setText(tr("Working out its proposal…"));
    // The model may take pictures at another size than they were read at.
    predictor_.start([this, model = model_,
                      file = (*book_.samples().files)[rows_[index_]]](const OnProgress& onProgress) {
        const Samples sample = loadSamples(model->project.data, model->schema, file, false);
        if (!sample.unusable.empty()) throw Error("{}.", sample.unusable.begin()->second);
        return [this, prediction = std::make_shared<const ScenePrediction>(
                          predictScene(*model, sample, 0, onProgress))] {
            prediction_ = prediction;
            if (!run_.isActive())
                news_->setText(
                    book_.hasMasks()
                        ? tr("Its proposal is the faint colour. Paint over its mistakes, accept it if it is "
                             "good, and train again.")
                        : tr("Its proposal is the dotted boxes. Accept and correct them, and train again."));
            showProposal();
        };
    });
}

void AnnotationDialog::showProposal() {
    Annotation proposal;
    try {
        if (prediction_ && showsProposal_->isChecked())
            proposal = book_.proposalFrom(*prediction_, model_->schema.target.classNames());
    } catch (const Error& error) {
        prediction_.reset();
        news_->setText(sentence(text(error.what())));
    }
    canvas_->propose(std::move(proposal));
    accept_->setEnabled(prediction_ && showsProposal_->isChecked());
    showsProposal_->setEnabled(prediction_ != nullptr);
}

void AnnotationDialog::done(int result) {
    if (!attempt([&] { book_.save(); }) &&
        ask(*this, tr("%1 Close, and lose the last changes to this picture?").arg(status_->text()),
            QMessageBox::Discard) != QMessageBox::Discard)
        return;
    if (book_.takeNews()) readAnnotations(document_);
    QDialog::done(result);
}

}  // namespace espalier::ui
