#include "ui/shell/recovery/run_keeper.h"

#include "core/sweep/results.h"
#include "core/train/folder_lock.h"
#include "core/train/moving.h"
#include "core/train/run_folder.h"
#include "ui/common/user_folders.h"
#include "ui/common/widgets.h"
#include "ui/runs/project_runs.h"

namespace espalier::ui {
namespace {

namespace fs = std::filesystem;

/// With the same name if that is free, and else the next number.
Path freeFolderFor(const Path& folder, const Path& home, const FolderMoves& moves) {
    const std::string name = folder.filename();
    Path free = home / name;
    const auto isTaken = [&](const auto& move) { return move.second == free; };
    for (int number = 1; fs::exists(free) || std::ranges::any_of(moves, isTaken); ++number)
        free = home / fmt::format("{}-{}", name.substr(0, name.rfind('-')), number);
    return free;
}

}  // namespace

RunKeeper::RunKeeper(Document& document, LiveRun& run, LiveSweep& sweep, Banner& banner)
    : document_(document), run_(run), sweep_(sweep), banner_(banner) {
    connect(&run, &LiveRun::stateChanged, this, [this] {
        if (run_.isActive()) noteOwn(run_.folder());
    });
    connect(&sweep, &LiveSweep::changed, this, [this] {
        if (sweep_.isRunning()) noteOwn(sweep_.folder());
    });
    connect(&run, &LiveRun::stateChanged, this, &RunKeeper::bringAlong, Qt::QueuedConnection);
    connect(&sweep, &LiveSweep::changed, this, &RunKeeper::bringAlong, Qt::QueuedConnection);
}

Path RunKeeper::home() const { return runsHomeOf(document_); }

void RunKeeper::noteOwn(const Path& folder) {
    if (document_.file().empty() && folder.parent_path() == home()) own_.insert(folder);
}

void RunKeeper::saveTo(const Path& file) {
    const bool wasSaved = !document_.file().empty();
    const Path before = home();
    document_.save(file);
    std::error_code ignored;
    if (before == home() || fs::equivalent(before, home(), ignored)) {
        if (!wasSaved) own_.clear();
        return;
    }
    waiting_.insert(own_.begin(), own_.end());
    for (const fs::directory_entry& entry :
         wasSaved ? fs::directory_iterator(before, ignored) : fs::directory_iterator())
        waiting_.insert(entry.path());
    bringAlong();
}

void RunKeeper::bringAlong() {
    if (waiting_.empty()) return;
    FolderMoves moves;
    for (const Path& folder : std::set(waiting_)) {
        if ((run_.isActive() && folder == run_.folder()) ||
            (sweep_.isRunning() && folder == sweep_.folder()) || isLocked(folder))
            continue;
        waiting_.erase(folder);
        if (isRunFolder(folder) || isSweepFolder(folder))
            moves[folder] = freeFolderFor(folder, home(), moves);
    }
    try {
        copyRuns(moves);
        const bool wasClean = document_.history().isClean();
        document_.edit(tr("follow the runs"), [&](Project& project) {
            project.training.startFrom = movedPath(project.training.startFrom, moves);
        });
        if (wasClean && !document_.history().isClean()) document_.save(Path(document_.file()));
        if (const Path shown = movedPath(run_.folder(), moves); shown != run_.folder())
            run_.display(readRun(shown));
        if (moves.contains(sweep_.folder())) sweep_.display(moves.at(sweep_.folder()));
        std::error_code ignored;
        for (const auto& [from, to] : moves) {
            if (own_.erase(from) > 0) fs::remove_all(from, ignored);
        }
    } catch (const std::exception& error) {
        banner_.showError(
            tr("The project is saved, but its runs stay where they were: %1").arg(text(error.what())));
    }
}

void RunKeeper::displayLatest() {
    const std::vector<Path> runs = runsIn(home());
    try {
        if (!runs.empty()) run_.display(readRun(runs.back()));
    } catch (const Error& error) {
        banner_.showError(tr("The latest run cannot be shown: %1").arg(text(error.what())));
    }
}

void RunKeeper::finish() {
    bringAlong();
    own_.clear();
    waiting_.clear();
}

}  // namespace espalier::ui
