#include "ui/shell/file_commands.h"

#include <QMessageBox>

#include "core/data/io/files.h"
#include "core/data/new_project.h"
#include "core/exchange/import.h"
#include "core/train/moving.h"
#include "ui/camera/capture_dialog.h"
#include "ui/common/user_folders.h"
#include "ui/common/widgets.h"
#include "ui/document/dialogs.h"
#include "ui/shell/recent_files.h"
#include "ui/sound/microphone_view.h"

namespace espalier::ui {
namespace {

namespace fs = std::filesystem;

}  // namespace

FileCommands::FileCommands(QWidget& window, Document& document, LiveRun& run, LiveSweep& sweep,
                           Banner& banner)
    : window_(window),
      document_(document),
      run_(run),
      sweep_(sweep),
      banner_(banner),
      keeper_(document, run, sweep, banner) {
    connect(&document, &Document::dataChanged, this, [this] {
        if (document_.data().dataset && !document_.isLoading() && !onTrial_.empty())
            rememberFile(pathText(std::exchange(onTrial_, {})));
    });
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
            RunRecord record = readRun(folder);
            if (!close()) return;
            // The run's own project is frozen, so this is an unsaved copy of it.
            const Path& data = record.project.data.path;
            const Path name = record.isImported ? Path(record.progress.origin).stem()
                              : data.empty()    ? folder.filename()
                                                : data.stem();
            const Opened what = record.isImported ? Opened::Project : Opened::Run;
            document_.reset(record.project, {}, pathText(name));
            run_.display(std::move(record));
            emit opened(what);
        } else if (isSweepFolder(folder) && (folder == path || path == sweptProjectFile(folder))) {
            Project project = openProject(sweptProjectFile(folder));
            if (!close()) return;
            document_.reset(std::move(project), {}, pathText(folder.filename()));
            sweep_.display(folder);
            emit opened(Opened::Sweep);
        } else if (endingOf(path) == ".espalier") {
            Project project = openProject(path);
            if (!close()) return;
            document_.reset(std::move(project), path, pathText(path.stem()));
            sweep_.displayLatest();
            keeper_.displayLatest();
            emit opened(Opened::Project);
        } else if (isModelFile(path)) {
            return emit modelGiven(path);
        } else if (endingOf(path) == ".zip") {
            throw Error("{} is a zip file. Unpack it, and open the project or the data in it.", named(path));
        } else {
            DataSpec spec = dataAt(path);
            if (!close()) return;
            document_.reset({.data = std::move(spec)}, {}, pathText(path.stem()));
            onTrial_ = path;
            return emit opened(Opened::Data);
        }
        rememberFile(pathText(path));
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

void FileCommands::openEmpty() {
    attempt([&] {
        const bool hasData = document_.data().dataset != nullptr;
        DataSpec spec = hasData ? document_.project().data : dataAt("toy:spirals");
        if (!close()) return;
        document_.resetToEmpty(std::move(spec), tr("untitled"));
        emit opened(Opened::Empty);
        if (!hasData)
            banner_.showNews(tr("This canvas has the spirals as its data. To draw for your own, open that "
                                "first, and then choose File ▸ New."));
    });
}

void FileCommands::takePictures() {
    const std::optional<ProjectPictures> pictures = document_.data().pictures();
    const bool addsToOpen =
        pictures && pictures->table->naming == Table::Naming::File && pictures->table->parts.empty();
    capture(cameraMedium(),
            addsToOpen ? std::optional(pictures->classesUnder(document_.project().data)) : std::nullopt);
}

void FileCommands::recordSounds() {
    constexpr double kLongest = 5;
    const LoadedData& loaded = document_.data();
    // In a flat folder, the labels are in the files' names.
    const bool addsToOpen = loaded.dataset && loaded.spec.format().hasSounds &&
                            loaded.summary.table->naming == Table::Naming::File &&
                            loaded.summary.table->parts.empty() &&
                            loaded.summary.table->columns.front().text(0).find('/') != std::string::npos;
    auto* view = new MicrophoneView;
    const auto take = [view] {
        const Sound event = view->lastEvent(kLongest);
        if (event.steps.empty()) throw Error("the microphone has heard nothing.");
        return wavBytes(event);
    };
    capture({tr("Record Sounds"), tr("Keep the last sound"),
             tr("Make the sound, and then keep it. Vary the speaker and the room."), "sound", "microphone",
             ".wav", view, take},
            addsToOpen ? std::optional(loaded.dataset->binding.schema.target.classes) : std::nullopt);
}

void FileCommands::capture(const Medium& medium, const std::optional<Names>& openClasses) {
    const DataSpec spec = document_.project().data;
    CaptureDialog dialog(window_, medium, openClasses ? spec.path : userFolder() / (medium.noun + 's'),
                         openClasses.value_or(Names()));
    dialog.exec();
    if (dialog.taken() > 0)
        dialog.folder() == spec.path ? document_.editData(tr("read the data again"), spec)
                                     : open(dialog.folder());
}

void FileCommands::askToOpen(const QString& title, QFileDialog::FileMode mode, const QString& filter) {
    if (const Path path = askForExisting(window_, title, mode, filter); !path.empty()) open(path);
}

void FileCommands::saveTo(const Path& path) {
    keeper_.saveTo(path);
    rememberFile(pathText(path));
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
    return attempt([&] { saveTo(Path(document_.file())); });
}

bool FileCommands::saveAs() {
    Path path;
    return attempt([&] {
               path =
                   askToWrite(window_, document_, tr("Save Project"), tr("Espalier projects"), ".espalier");
           }) &&
           !path.empty() && attempt([&] { saveTo(path); });
}

bool FileCommands::close() {
    if (run_.isActive() &&
        ask(window_, tr("A run is still going. Stop it? It is saved, and can be resumed later."),
            QMessageBox::Yes) != QMessageBox::Yes) {
        return false;
    }
    if (sweep_.isRunning() &&
        ask(window_, tr("A sweep is still going. Stop it? It is saved, and can be resumed later."),
            QMessageBox::Yes) != QMessageBox::Yes) {
        return false;
    }
    if (!document_.history().isClean()) {
        const auto answer = ask(window_, tr("Save the changes to %1?").arg(document_.name()),
                                QMessageBox::Save | QMessageBox::Discard);
        if (answer != QMessageBox::Discard && (answer != QMessageBox::Save || !save())) return false;
    }
    onTrial_.clear();
    run_.close();
    sweep_.close();
    keeper_.finish();
    document_.close();
    return true;
}

}  // namespace espalier::ui
