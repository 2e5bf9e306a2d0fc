#include "core/train/moving.h"

#include <algorithm>

#include "core/data/io/files.h"
#include "core/project/format/project_text.h"
#include "core/train/run_folder.h"

namespace espalier {
namespace {

namespace fs = std::filesystem;

/// The folder itself, or the first run of the sweep that it holds. Empty if there is neither.
Path firstRunIn(const Path& folder) {
    if (isRunFolder(folder)) return folder;
    std::error_code ignored;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
        if (!entry.path().filename().native().starts_with("trial-")) continue;
        if (isRunFolder(entry.path())) return entry.path();
        if (const std::vector<Path> runs = runsIn(entry.path()); !runs.empty()) return runs.front();
    }
    return {};
}

/// With its paths followed, for a checkpoint or a project that can be read. Anything else is the user's to
/// keep.
std::string bytesAfterMove(const Path& from, const Path& to, const FolderMoves& moves) {
    try {
        if (from.extension() == ".h5") {
            Checkpoint checkpoint = loadCheckpoint(from);
            Path& start = checkpoint.model.project.training.startFrom;
            start = movedPath(start, moves);
            return checkpointBytes(checkpoint, folderOf(to));
        }
        if (from.extension() == ".espalier") {
            Project project = openProject(from);
            project.training.startFrom = movedPath(project.training.startFrom, moves);
            return formatProject(project, folderOf(to));
        }
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it is copied as it is.
    }
    return fs::is_empty(from) ? "" : readFile(from, kMostUnpackedBytes);
}

}  // namespace

Project openProject(const Path& path, const std::vector<std::string>& overrides) {
    Project project = loadProject(path, overrides);
    const auto isMissing = [](const Path& named) {
        std::error_code ignored;
        return !named.empty() && !fs::exists(named, ignored);
    };
    if (!std::ranges::any_of(std::array{project.data.path, project.data.testPath, project.training.startFrom},
                             isMissing))
        return project;
    if (const Path run = firstRunIn(folderOf(path)); !run.empty())
        followMove(project, checkpointPath(run, Which::Last));
    return project;
}

Path movedPath(const Path& path, const FolderMoves& moves) {
    for (const auto& [from, to] : moves) {
        if (std::ranges::mismatch(from, path).in1 == from.end())
            return path == from ? to : to / path.lexically_relative(from);
    }
    return path;
}

void copyRuns(const FolderMoves& moves) {
    try {
        for (const auto& [from, to] : moves) {
            makeFolder(to);
            for (fs::recursive_directory_iterator entry(from), end; entry != end; ++entry) {
                const Path copy = to / entry->path().lexically_relative(from);
                if (entry->path().filename().native().starts_with('.')) {
                    entry.disable_recursion_pending();
                } else if (entry->is_directory()) {
                    makeFolder(copy);
                } else {
                    writeFile(copy, bytesAfterMove(entry->path(), copy, moves));
                }
            }
        }
    } catch (const std::exception&) {
        std::error_code ignored;
        for (const auto& [from, to] : moves) fs::remove_all(to, ignored);
        throw;
    }
}

}  // namespace espalier
