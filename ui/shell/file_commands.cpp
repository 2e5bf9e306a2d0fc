#include "ui/shell/file_commands.h"

#include <QMessageBox>

#include "core/data/files.h"
#include "core/data/new_project.h"
#include "ui/common/widgets.h"
#include "ui/shell/user_folders.h"

namespace espalier::ui {
namespace {

namespace fs = std::filesystem;

QMessageBox::StandardButton ask(QWidget& window, const QString& question,
                                QMessageBox::StandardButtons buttons) {
    QMessageBox box(QMessageBox::Question, "Espalier", question, buttons | QMessageBox::Cancel, &window);
    box.setTextFormat(Qt::PlainText);
    return static_cast<QMessageBox::StandardButton>(box.exec());
}

}  // namespace

FileCommands::FileCommands(QWidget& window, Document& document, LiveRun& run, Banner& banner)
    : window_(window), document_(document), run_(run), banner_(banner) {
    connect(&exporter_, &Job::failed, this,
            [this](const QString& message) { banner_.showError(sentence(message)); });
}

bool FileCommands::attempt(const std::function<void()>& work) {
    try {
        banner_.hide();
        work();
        return true;
    } catch (const std::exception& error) {
        banner_.showError(sentence(text(error.what())));
        return false;
    }
}

void FileCommands::open(const Path& given) {
    attempt([&] {
        Path path = fs::absolute(given).lexically_normal();
        if (!path.has_filename()) path = path.parent_path();
        if (!fs::is_directory(path)) requireFile(path);
        // What can fail comes before close(), so that a wrong file costs nothing.
        const Path folder = fs::is_directory(path) ? path : path.parent_path();
        if (isRunFolder(folder) && (folder == path || std::ranges::count(runFiles(folder), path) > 0)) {
            Checkpoint last = loadCheckpoint(checkpointPath(folder, Which::Last));
            if (!close()) return;
            // The run's own project is frozen, so this is an unsaved copy of it.
            const Path& data = last.model.project.data.path;
            document_.reset(last.model.project, {}, pathText(data.empty() ? folder.filename() : data.stem()));
            run_.display(folder, last);
            emit opened(Opened::Run);
        } else if (endingOf(path) == ".espalier") {
            Project project = loadProject(path);
            if (!close()) return;
            document_.reset(std::move(project), path, pathText(path.stem()));
            emit opened(Opened::Project);
        } else {
            DataSpec spec = dataAt(path);
            if (!close()) return;
            document_.reset({.data = std::move(spec)}, {}, pathText(path.stem()));
            emit opened(Opened::Data);
        }
    });
}

void FileCommands::openExample(const Example& example) {
    attempt([&] {
        DataSpec spec = example.prepare();
        if (!close()) return;
        document_.reset({.data = std::move(spec)}, {}, example.name);
        emit opened(Opened::Example);
    });
}

void FileCommands::askToOpen(const QString& title, QFileDialog::FileMode mode, const QString& filter) {
    QFileDialog dialog(&window_, title, {}, filter);
    dialog.setFileMode(mode);
    if (dialog.exec() == QDialog::Accepted) open(toPath(dialog.selectedFiles().front()));
}

Path FileCommands::askToWrite(const QString& title, const QString& kind, const std::string& ending) {
    const Path folder = document_.file().empty() ? userFolder() : document_.file().parent_path();
    QDir().mkpath(pathText(folder));
    QFileDialog dialog(&window_, title, pathText(folder), QString("%1 (*%2)").arg(kind, text(ending)));
    dialog.setAcceptMode(QFileDialog::AcceptSave);
    dialog.setDefaultSuffix(text(ending));
    dialog.selectFile(document_.name() + text(ending));
    if (dialog.exec() != QDialog::Accepted) return {};
    Path path = toPath(dialog.selectedFiles().front());
    const bool confirmed = endingOf(path) == ending;  // The dialog asked only about the name as it was typed.
    if (!confirmed) path += ending;
    if (!confirmed && fs::exists(path))
        throw Error("{} exists already. Choose it by its full name to replace it.", named(path));
    checkOutput(path, true, {document_.project().data.path, document_.project().data.testPath});
    return path;
}

bool FileCommands::save() {
    if (document_.file().empty()) return saveAs();
    if (document_.changedOnDisk() &&
        ask(window_,
            tr("Another program has changed %1 since it was opened. Save over that?")
                .arg(shortPath(document_.file())),
            QMessageBox::Save) != QMessageBox::Save) {
        return false;
    }
    return attempt([&] { document_.save(Path(document_.file())); });
}

bool FileCommands::saveAs() {
    Path path;
    return attempt([&] { path = askToWrite(tr("Save Project"), tr("Espalier projects"), ".espalier"); }) &&
           !path.empty() && attempt([&] { document_.save(path); });
}

bool FileCommands::close() {
    if (run_.isActive() &&
        ask(window_, tr("A run is still going. Stop it? It is saved, and can be resumed later."),
            QMessageBox::Yes) != QMessageBox::Yes) {
        return false;
    }
    if (!document_.history().isClean()) {
        const auto answer = ask(window_, tr("Save the changes to %1?").arg(document_.name()),
                                QMessageBox::Save | QMessageBox::Discard);
        if (answer != QMessageBox::Discard && (answer != QMessageBox::Save || !save())) return false;
    }
    run_.close();
    document_.close();
    return true;
}

void FileCommands::exportAs(const ExportFormat& format) {
    Path path;
    attempt(
        [&] { path = askToWrite(tr("Export %1").arg(text(format.name)), text(format.name), format.ending); });
    if (path.empty()) return;
    exporter_.start([this, path, folder = run_.folder()](const OnProgress&) {
        const Checkpoint best = loadCheckpoint(checkpointPath(folder, Which::Best));
        exportModel(best.model, path);
        return [this, path, step = best.progress.step] {
            banner_.showNews(
                tr("Exported %1, with the weights of step %2.").arg(shortPath(path), QString::number(step)));
        };
    });
}

}  // namespace espalier::ui
