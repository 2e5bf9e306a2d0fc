#include "ui/results/try_page.h"

#include <QComboBox>
#include <QDragEnterEvent>
#include <QFormLayout>
#include <QLineEdit>
#include <QMimeData>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QScrollArea>
#include <QTimer>

#include "core/analysis/explanations.h"
#include "core/analysis/outcomes.h"
#include "core/base/text.h"
#include "core/data/images/picture.h"
#include "core/data/images/sample_picture.h"
#include "core/data/io/files.h"
#include "core/data/sounds/sound_source.h"
#include "core/data/table/table_encoding.h"
#include "core/data/table/values/cells.h"
#include "core/data/table/values/raw_values.h"
#include "core/model/prediction_files.h"
#include "core/model/scene_prediction_files.h"
#include "core/train/run_folder.h"
#include "ui/camera/camera_view.h"
#include "ui/common/setting_field.h"
#include "ui/common/user_folders.h"
#include "ui/common/widgets.h"
#include "ui/document/dialogs.h"
#include "ui/plots/bar_list.h"
#include "ui/plots/scene_pictures.h"
#include "ui/results/rebuilt_pictures.h"
#include "ui/results/shares_view.h"
#include "ui/sound/microphone_view.h"
#include "ui/tasks/task_page.h"

namespace espalier::ui {
namespace {

constexpr size_t kMostFields = 200;

bool canBeTyped(const InputSchema& input) {
    const size_t fields = input.columns().size();
    return fields > 0 && fields <= kMostFields && input.traits().window == 0;
}

bool takesPictureFiles(const InputSchema& input) { return input.needs(InputPort::Conversion::DecodePicture); }

/// The middle of its training values.
QString usualValueOf(const ColumnSchema& column) {
    const double middle = column.origin + column.fill;
    if (column.date) return QDate(1970, 1, 1).addDays(std::llround(middle)).toString(Qt::ISODate);
    return std::abs(middle) >= 1e6 ? QString::number(middle, 'f', 0) : QString::number(middle, 'g', 6);
}

QString cellOf(const QWidget& field) {
    if (const auto* list = qobject_cast<const QComboBox*>(&field))
        return list->currentData().toBool() ? QString() : list->currentText();
    if (const auto* box = qobject_cast<const QPlainTextEdit*>(&field)) return box->toPlainText();
    return static_cast<const QLineEdit&>(field).text();
}

}  // namespace

TryPage::TryPage(const Document& document)
    : document_(document),
      form_(new QScrollArea),
      shares_(new SharesView),
      picture_(paragraph()),
      answer_(paragraph({}, "title")),
      intervals_(paragraph({}, "body")),
      notes_(paragraph({}, "warning")),
      chances_(new BarList(tr("Probabilities"))),
      choosePicture_(button(tr("Choose a picture..."))),
      chooseFolder_(button(tr("Predict a folder..."))),
      cancel_(button(tr("Cancel"))),
      save_(button(tr("Save as CSV..."))),
      back_(button(tr("Back"))),
      useCamera_(button(tr("Camera"))),
      listen_(button(tr("Listen"))),
      camera_(new CameraView),
      microphone_(new MicrophoneView),
      table_(new PredictionTable) {
    connect(save_, &QPushButton::clicked, this, &TryPage::savePredicted);
    connect(back_, &QPushButton::clicked, this, [this] { start(); });
    connect(table_, &QTableView::clicked, this, [this](const QModelIndex& cell) {
        const std::shared_ptr<const PredictedData> predicted = predicted_;
        if (predicted->table) load(*predicted->table, cell.row(), predicted->samples);
    });
    useCamera_->setCheckable(true);
    camera_->hide();
    connect(useCamera_, &QPushButton::clicked, this, [this](bool on) {
        start();
        useCamera(on);
    });
    connect(camera_, &CameraView::frameChanged, this,
            [this] { livePredictor_.offer(camera_->frame(), model_); });
    connect(&livePredictor_, &CameraPredictor::answered, this, &TryPage::showAnswer);
    connect(&livePredictor_, &CameraPredictor::failed, this, &TryPage::refuse);
    listen_->setCheckable(true);
    microphone_->hide();
    connect(listen_, &QPushButton::clicked, this, [this](bool on) {
        start();
        listen(on);
    });
    connect(microphone_, &MicrophoneView::heard, this, &TryPage::tryLastEvent);
    cancel_->hide();
    connect(&writer_, &Job::progressed, this,
            [this](double share) { answer_->setText(tr("Predicting… %1%").arg(qRound(100 * share))); });
    connect(&writer_, &Job::failed, cancel_, &QWidget::hide);
    connect(cancel_, &QPushButton::clicked, this, [this] {
        writer_.cancel();
        cancel_->hide();
        answer_->setText(tr("Cancelled"));
    });
    setAcceptDrops(true);
    form_->setWidgetResizable(true);
    form_->setFocusPolicy(Qt::NoFocus);
    form_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    picture_->setObjectName("dropZone");
    picture_->setAlignment(Qt::AlignCenter);
    picture_->setMargin(12);
    answer_->setAccessibleName(tr("Prediction"));
    notes_->setAccessibleName(tr("Notes on the prediction"));
    QPushButton* chooseFile = button(tr("Predict a file..."));
    auto* outcome = new QVBoxLayout;
    outcome->addWidget(answer_);
    outcome->addWidget(intervals_);
    intervals_->setAccessibleName(tr("Interval"));
    outcome->addWidget(cancel_, 0, Qt::AlignLeft);
    outcome->addWidget(notes_);
    outcome->addWidget(chances_, 1);
    outcome->addWidget(shares_, 4);
    outcome->addWidget(table_, 1);
    auto* halves = new QHBoxLayout;
    halves->setSpacing(18);
    for (QWidget* half : std::array<QWidget*, 4>{form_, picture_, camera_, microphone_}) {
        half->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
        halves->addWidget(half, 1);
    }
    halves->addLayout(outcome, 1);
    auto* buttons = new QHBoxLayout;
    for (QPushButton* choose : {choosePicture_, chooseFolder_, chooseFile}) {
        buttons->addWidget(choose);
        connect(choose, &QPushButton::clicked, this, [this, choose] {
            const Path path =
                askForExisting(*window(), choose->text().remove("..."),
                               choose == chooseFolder_ ? QFileDialog::Directory : QFileDialog::ExistingFile);
            if (!path.empty()) tryFile(path);
        });
    }
    buttons->addWidget(useCamera_);
    buttons->addWidget(listen_);
    buttons->addStretch();
    buttons->addWidget(back_);
    buttons->addWidget(save_);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(8, 10, 4, 2);
    layout->addLayout(halves, 1);
    layout->addLayout(buttons);
    for (const Job* job : {&tryer_, &writer_}) connect(job, &Job::failed, this, &TryPage::refuse);
}

void TryPage::display(std::shared_ptr<const Model> model) {
    const bool isSameForm = model_ && model_->schema.inputs == model->schema.inputs;
    const bool isSame = isSameForm && model_->schema == model->schema &&
                        model_->threshold == model->threshold && model_->weights == model->weights;
    model_ = std::move(model);
    if (!isSameForm && canBeTyped(model_->schema.inputs.front())) makeForm();
    if (!isSame) start();
}

void TryPage::explainWith(std::shared_ptr<const Evaluation> evaluation) {
    evaluation_ = std::move(evaluation);
    if (model_ && !predicted_ && canBeTyped(model_->schema.inputs.front())) tryRow();
}

bool TryPage::load(const Table& table, int32_t row, const Samples& samples) {
    if (!model_ || !canBeTyped(model_->schema.inputs.front())) return false;
    const ColumnFinder finder(table);
    for (size_t index = 0; const ColumnSchema& column : model_->schema.inputs.front().columns()) {
        const std::string cell = cellText(table.columns[finder.require(column.name)], row, &samples);
        if (auto* list = qobject_cast<QComboBox*>(fields_[index])) {
            const int32_t code = CategoryLookup(column.categories).codeOf(cell);
            list->setCurrentIndex(code == kNoCategory ? list->count() - 1 : code);
        } else if (auto* box = qobject_cast<QPlainTextEdit*>(fields_[index])) {
            const QSignalBlocker quiet(box);
            box->setPlainText(text(table.columns[finder.require(column.name)].text(row)));
        } else {
            static_cast<QLineEdit*>(fields_[index])->setText(text(cell));
        }
        ++index;
    }
    showPredicted({});
    tryRow();
    return true;
}

void TryPage::start() {
    const InputSchema& input = model_->schema.inputs.front();
    tryer_.cancel();
    answer_->clear();
    chances_->clear();
    showNotes({});
    writer_.cancel();
    cancel_->hide();
    showPredicted({});
    picture_->setText(takesPictureFiles(input)        ? tr("Drop a picture here, or a folder of them.")
                      : input.traits().sampleRate > 0 ? tr("Drop a sound here, or a folder of them.")
                                                      : tr("Drop a file of samples here."));
    for (QPushButton* choose : {choosePicture_, chooseFolder_, useCamera_})
        choose->setVisible(takesPictureFiles(input) &&
                           (choose != useCamera_ || !model_->schema.target.scene));
    if (input.traits().isRecording || (input.traits().isAllText && input.traits().texts == 1))
        chooseFolder_->show();
    listen_->setVisible(input.traits().sampleRate > 0);
    save_->setText(model_->schema.target.scene ? tr("Save to a folder...") : tr("Save as CSV..."));
    save_->setAccessibleName(save_->text());
    if (canBeTyped(input)) tryRow();
}

void TryPage::makeForm() {
    fields_.clear();
    QFrame* content = frame("scrolled");
    auto* rows = new QFormLayout(content);
    rows->setContentsMargins(0, 0, 4, 0);
    for (const ColumnSchema& column : model_->schema.inputs.front().columns()) {
        QWidget* field = nullptr;
        if (column.categorical) {
            QComboBox* list = steadyComboBox();
            for (const std::string& category : column.categories) list->addItem(text(category));
            list->addItem(tr("(missing)"), true);
            connect(list, &QComboBox::activated, this, &TryPage::tryRow);
            field = list;
        } else if (column.text) {
            auto* box = new QPlainTextEdit;
            box->setPlaceholderText(tr("Type a text"));
            box->setTabChangesFocus(true);
            box->setMaximumHeight(model_->schema.inputs.front().traits().isAllText ? QWIDGETSIZE_MAX : 80);
            connect(box, &QPlainTextEdit::textChanged, this, &TryPage::tryRow);
            field = box;
        } else {
            auto* line = new QLineEdit(usualValueOf(column));
            line->setPlaceholderText(tr("missing"));
            connect(line, &QLineEdit::textEdited, this, &TryPage::tryRow);
            field = line;
        }
        fields_.emplace_back(field)->setAccessibleName(text(column.name));
        field->setToolTip(ui::toolTip(text(column.name)));
        rows->addRow(label(fontMetrics().elidedText(text(column.name), Qt::ElideMiddle, 140), "muted"),
                     field);
    }
    form_->setWidget(content);
}

void TryPage::tryRow() {
    Names cells;
    cells.reserve(fields_.size());
    for (const QWidget* field : fields_) cells.push_back(cellOf(*field).trimmed().toStdString());
    if (model_->schema.inputs.front().traits().isAllText &&
        std::ranges::all_of(cells, [](const std::string& cell) { return cell.empty(); })) {
        tryer_.cancel();
        shares_->explain({}, {});
        return refuse({});
    }
    const auto read = [model = model_, cells] {
        return typedSample(model->project.data, model->schema, cells);
    };
    predictOne(read);
    shares_->explain(
        evaluation_ && evaluation_->schema.inputs == model_->schema.inputs ? evaluation_ : nullptr, read);
}

void TryPage::tryFile(const Path& path) {
    if (!takesPictureFiles(model_->schema.inputs.front()) || !isPictureName(path) ||
        model_->schema.target.scene)
        return predictAll(path);
    showPredicted({});
    predictOne(
        [model = model_, path] { return loadSamples(model->project.data, model->schema, path, false); });
}

void TryPage::predictOne(std::function<Samples()> read) {
    tryer_.start([this, model = model_, read = std::move(read)](const OnProgress&) {
        const Samples sample = read();
        if (!sample.unusable.empty()) throw Error("{}.", sample.unusable.begin()->second);
        Answer answer = answerOf(*model, predictExactly(*model, sample, {}), 0);
        QImage image = originalPicture(fileOf(sample, 0), 1000);
        if (image.isNull() && model->schema.hasPictures())
            image = pictureOf(sample, model->schema.inputs.front(), 0);
        if (rebuildsPictures(*model)) {
            image = rebuiltPictures(*model, sample, {0}, {}).front();
            answer = {tr("The picture, and on its right the network's own")};
        } else if (!model->schema.target.isRead() && canBeJudged(*model)) {
            answer = {tr("Rebuilt with an RMSE of %1")
                          .arg(numberText(std::sqrt(outcomesOf(*model, sample, {0}, {}).errors.front()))),
                      {},
                      {tr("That is in scaled units, as the verdict's is. It is larger for a sample unlike "
                          "those of training.")}};
        }
        return [this, answer, image, notes = sample.notes] {
            showAnswer(answer);
            showNotes(notes);
            if (!image.isNull()) showPicture(image);
        };
    });
}

void TryPage::showPicture(const QImage& image) {
    picture_->setPixmap(QPixmap::fromImage(
        image.scaled(picture_->size() * 0.9, Qt::KeepAspectRatio, Qt::SmoothTransformation)));
}

void TryPage::showAnswer(const Answer& answer) {
    answer_->setText(answer.words);
    const QStringList remarks =
        answer.isUnfamiliar
            ? QStringList{tr("This is unlike any sample in training, so do not trust the answer.")} +
                  answer.intervals
            : answer.intervals;
    intervals_->setText(remarks.join('\n'));
    intervals_->setVisible(!remarks.empty());
    chances_->display(answer.chances);
    chances_->setMinimumHeight(27 * std::min(3, chances_->count()));
    chances_->setMaximumHeight(shares_->isHidden() ? QWIDGETSIZE_MAX : chances_->minimumHeight());
}

void TryPage::useCamera(bool on) {
    useCamera_->setChecked(on);
    camera_->setVisible(on);
    on ? picture_->hide() : livePredictor_.stop();
}

void TryPage::listen(bool on) {
    listen_->setChecked(on);
    microphone_->setVisible(on);
    if (on) picture_->hide();
}

void TryPage::tryLastEvent() {
    const InputSchema& input = model_->schema.inputs.front();
    const Sound event = microphone_->lastEvent(static_cast<double>(input.shape[0]) /
                                               static_cast<double>(input.traits().sampleRate));
    if (!tryer_.isRunning() && !event.steps.empty())
        predictOne([input, event] { return sampleOfSound(input, event); });
}

void TryPage::hideEvent(QHideEvent* /*event*/) {
    if (useCamera_->isChecked() || listen_->isChecked()) start();
}

void TryPage::showPredicted(std::shared_ptr<const PredictedData> predicted) {
    useCamera(false);
    listen(false);
    predicted_ = std::move(predicted);
    table_->display(predicted_);
    const bool isTyped = canBeTyped(model_->schema.inputs.front());
    form_->setVisible(!predicted_ && isTyped);
    picture_->setVisible(!predicted_ && !isTyped);
    chances_->setVisible(!predicted_);
    shares_->explain({}, {});
    intervals_->hide();
    for (QWidget* part : std::array<QWidget*, 3>{table_, save_, back_})
        part->setVisible(predicted_ != nullptr);
}

void TryPage::predictAll(const Path& path) {
    showPredicted({});
    refuse({});
    answer_->setText(tr("Predicting…"));
    cancel_->show();
    writer_.start([this, model = model_, path](const OnProgress& onProgress) {
        return [this, predicted = std::make_shared<const PredictedData>(model, path, onProgress)] {
            cancel_->hide();
            showPredicted(predicted);
            const QString all = tr("%1 of %2")
                                    .arg(text(counted(predicted->samples.count, "sample")),
                                         pathText(predicted->path.filename()));
            answer_->setText(predicted->shown < predicted->samples.count
                                 ? tr("The first %1 of the %2").arg(countText(predicted->shown), all)
                                 : all);
            showNotes(predicted->samples.notes);
            if (predicted->tiles.size() != 1 || predicted->samples.count != 1 ||
                !predicted->samples.unusable.empty())
                return;
            table_->hide();
            picture_->show();
            chances_->show();
            layout()->activate();
            Answer answer = predicted->answers.front();
            answer.words = pathText(predicted->path.filename());
            answer.intervals << legendOfClasses(model_->schema.target);
            showAnswer(answer);
            showPicture(predicted->tiles.front().picture);
        };
    });
}

void TryPage::savePredicted() {
    if (model_->schema.target.scene) return savePredictedScenes();
    const std::shared_ptr<const PredictedData> predicted = predicted_;
    Path output;
    try {
        output = askToWrite(*window(), document_, tr("Save the Predictions"), "CSV", ".csv", "-predictions");
        checkOutput(output, true, model_->project.data, {predicted->path});
    } catch (const Error& error) {
        return refuse(text(error.what()));
    }
    if (output.empty()) return;
    cancel_->show();
    writer_.start([this, predicted, output](const OnProgress& onProgress) {
        savePredictions({.model = *predicted->model,
                         .samples = predicted->samples,
                         .onProgress = onProgress,
                         .withIntervals = true,
                         .inputs = predicted->table && predicted->table->rows() == predicted->samples.count
                                       ? predicted->table.get()
                                       : nullptr},
                        output);
        return [this, predicted, output] {
            cancel_->hide();
            answer_->setText(
                tr("Wrote %1 to %2")
                    .arg(text(counted(predicted->samples.count, "row")), pathText(output.filename())));
            showNotes(predicted->samples.notes);
        };
    });
}

void TryPage::savePredictedScenes() {
    const std::shared_ptr<const PredictedData> predicted = predicted_;
    const Path parent =
        askForExisting(*window(), tr("Choose Where the Folder of Predictions Goes"), QFileDialog::Directory);
    if (parent.empty()) return;
    const Path folder = freePath(parent / toPath(document_.name() + "-predictions"));
    cancel_->show();
    writer_.start([this, predicted, folder](const OnProgress& onProgress) {
        const Names tables = saveScenes(
            {.model = *predicted->model, .samples = predicted->samples, .onProgress = onProgress}, folder);
        return [this, folder, tables] {
            cancel_->hide();
            answer_->setText(tr("Wrote %1, with %2").arg(shortPath(folder), text(listed(tables))));
        };
    });
}

void TryPage::showNotes(const std::vector<Problem>& notes) {
    QStringList lines;
    for (const Problem& note : notes) lines << sentence(text(note.message));
    notes_->setText(lines.join('\n'));
    setRole(*notes_, "warning");
    notes_->setVisible(!notes.empty());
}

void TryPage::refuse(const QString& message) {
    intervals_->hide();
    answer_->clear();
    chances_->clear();
    std::vector<Problem> notes;
    if (!message.isEmpty()) notes.push_back({Problem::Severity::Error, sentence(message).toStdString()});
    showNotes(notes);
    setRole(*notes_, "error");
}

void TryPage::dragEnterEvent(QDragEnterEvent* event) { event->setAccepted(!droppedFile(*event).isEmpty()); }

void TryPage::dropEvent(QDropEvent* event) {
    QTimer::singleShot(0, this, [this, path = toPath(droppedFile(*event))] { tryFile(path); });
    event->acceptProposedAction();
}

}  // namespace espalier::ui
