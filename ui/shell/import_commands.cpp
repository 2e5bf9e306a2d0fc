#include "ui/shell/import_commands.h"

#include <QCheckBox>
#include <QComboBox>
#include <QFormLayout>
#include <QHeaderView>
#include <QTableWidget>

#include "core/base/text.h"
#include "core/data/io/files.h"
#include "core/data/new_project.h"
#include "core/exchange/import.h"
#include "ui/common/user_folders.h"
#include "ui/common/widgets.h"
#include "ui/document/dialogs.h"

namespace espalier::ui {
namespace {

/// None if the user cancels.
std::optional<FineTuning> askHowToTune(QWidget& window, const Model& body) {
    const std::vector<Normalisation> offered = normalisationsFor(body);
    const Shape& shape = body.schema.inputs.front().shape;
    QDialog dialog(&window);
    dialog.setWindowTitle(QObject::tr("Fine-tune"));
    dialog.setMinimumWidth(620);
    auto* normalisation = new QComboBox;
    normalisation->setAccessibleName(QObject::tr("Normalisation"));
    for (const Normalisation& known : offered) normalisation->addItem(text(known.help));
    auto* freezes = new QCheckBox(QObject::tr("Freeze the body, which is best with few pictures"));
    freezes->setChecked(true);
    auto* form = new QFormLayout(&dialog);
    form->setSpacing(12);
    form->addRow(
        paragraph(QObject::tr("The network keeps its body, and gets a new head for your own classes. Next, "
                              "choose a folder that holds a folder of pictures for each class."),
                  "body"));
    form->addRow(QObject::tr("Pictures become"),
                 label(QObject::tr("%1 × %2, %3")
                           .arg(shape[1])
                           .arg(shape[2])
                           .arg(shape[0] == 1 ? QObject::tr("grey") : QObject::tr("in colour"))));
    form->addRow(normalisation->accessibleName(), normalisation);
    form->addRow(QString(), freezes);
    form->addRow(answerRow(dialog, QObject::tr("Choose the pictures...")));
    if (dialog.exec() != QDialog::Accepted) return {};
    return FineTuning{{}, offered[normalisation->currentIndex()].type, freezes->isChecked()};
}

}  // namespace

ImportCommands::ImportCommands(QWidget& window, Document& document, LiveRun& run, FileCommands& files,
                               Banner& banner)
    : window_(window), document_(document), run_(run), files_(files), banner_(banner) {
    connect(&files, &FileCommands::modelGiven, this, &ImportCommands::importModel);
    connect(&job_, &Job::failed, this,
            [this](const QString& message) { banner_.showError(sentence(message)); });
}

void ImportCommands::work(const QString& words, Job::Work job) {
    banner_.offer(words, {{tr("Cancel"), [this] { job_.cancel(); }}});
    job_.start(std::move(job));
}

void ImportCommands::importModel(const Path& path) {
    work(tr("Importing %1…").arg(pathText(path.filename())),
         [this, path, folder = nextRunFolder({}, pathText(path.stem()))](
             const OnProgress& onProgress) -> std::function<void()> {
             if (const std::optional<PretrainedStart> start =
                     endingOf(path) == ".safetensors" ? pretrainedStartFrom(path) : std::nullopt)
                 return [this, start = *start, path] { takePretrained(start, path); };
             const Imported imported = espalier::importModel(path);
             onProgress(1);
             saveAsRun(imported.model, path.filename(), folder);
             QString words = tr("Imported %1 into %2.")
                                 .arg(text(counted(std::ssize(imported.model.project.network), "layer")),
                                      shortPath(folder));
             for (const std::string& note : imported.notes) words += ' ' + sentence(text(note));
             const Shape& shape = imported.model.schema.inputs.front().shape;
             return [this, folder, words,
                     takesPictures = shape.size() == 3 && (shape[0] <= 3 || shape[2] <= 3)] {
                 files_.open(folder);
                 if (!takesPictures || run_.folder() != folder) return banner_.showNews(words);
                 banner_.offer(words, {{tr("Fine-tune on my pictures..."),
                                        [this] { files_.attempt([this] { fineTune(); }); }},
                                       {tr("Dismiss"), [] {}}});
             };
         });
}

void ImportCommands::takePretrained(const PretrainedStart& start, const Path& file) {
    const QString found = tr("%1 holds %2.").arg(pathText(file.filename()), text(start.network.title));
    const bool readsText = start.network.readsText();
    if (readsText ? !document_.data().hasText() : !document_.data().summary.pictures)
        return banner_.showNews(found + (start.file.empty()
                                             ? tr(" It needs no download now. Open %1 to use it.")
                                             : tr(" Open %1, and then drop the file again."))
                                            .arg(readsText ? tr("some texts") : tr("a folder of pictures")));
    banner_.showNews(found);
    emit pretrainedGiven(start);
}

void ImportCommands::loadWeights() {
    if (const QString obstacle = document_.obstacle(); !obstacle.isEmpty())
        return banner_.showError(obstacle);
    const Path path = askForExisting(window_, tr("Train from Weights"), QFileDialog::ExistingFile,
                                     tr("safetensors (*.safetensors)"));
    if (path.empty()) return;
    work(tr("Reading %1…").arg(pathText(path.filename())),
         [this, path, project = document_.project(), dataset = document_.data().dataset](const OnProgress&) {
             return [this, project, inheritance = espalier::loadWeights(path, project, *dataset)] {
                 project == document_.project()
                     ? confirm(inheritance)
                     : banner_.showError(tr("The project has changed meanwhile. Load the weights again."));
             };
         });
}

void ImportCommands::confirm(const Inheritance& inheritance) {
    banner_.hide();
    QDialog dialog(&window_);
    dialog.setWindowTitle(tr("Train from Weights"));
    dialog.resize(780, 480);
    QTableWidget* table =
        plainTable({tr("Tensor"), tr("In the network"), tr("In the file"), {}}, tr("Matches"));
    table->verticalHeader()->setDefaultSectionSize(26);
    table->setRowCount(static_cast<int>(inheritance.matches.size()));
    for (int row = 0; row < table->rowCount(); ++row) {
        const auto& [name, wanted, found, outcome] = inheritance.matches[row];
        int column = 0;
        for (const std::string& cell : {name, wanted, found, outcome})
            table->setItem(row, column++, new QTableWidgetItem(text(cell)));
    }
    table->resizeColumnsToContents();
    auto* layout = new QVBoxLayout(&dialog);
    layout->addWidget(paragraph(text(inheritance.summary), "body"));
    layout->addWidget(table, 1);
    layout->addLayout(answerRow(dialog, tr("Train")));
    if (dialog.exec() == QDialog::Accepted) emit weightsChosen(inheritance);
}

void ImportCommands::fineTune() {
    const Model body{run_.record().project, run_.schema()};
    dataForBody(body, {.kind = "images"});
    std::optional<FineTuning> choices = askHowToTune(window_, body);
    const Path pictures =
        choices ? askForExisting(window_, tr("Your Pictures"), QFileDialog::Directory) : Path();
    if (pictures.empty()) return;
    choices->run = run_.folder();
    prepare(body, *choices, pictures);
}

void ImportCommands::prepare(const Model& body, const FineTuning& choices, const Path& pictures) {
    work(tr("Reading the pictures…"), [this, body, choices, pictures](const OnProgress& onProgress) {
        const DataSpec data = dataForBody(body, dataAt(pictures));
        return [this, pictures,
                project = fineTuningProject(body, choices, data, loadDataset(data, onProgress))] {
            banner_.hide();
            if (!files_.close()) return;
            document_.reset(project, {}, pathText(pictures.filename()));
            emit files_.opened(FileCommands::Opened::Data);
            banner_.showNews(tr("The network has a new head for these pictures. Press Train."));
        };
    });
}

}  // namespace espalier::ui
