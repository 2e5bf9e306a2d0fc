#include "core/train/pack.h"

#include <algorithm>
#include <set>

#include "core/data/data_files.h"
#include "core/data/io/zip_archive.h"
#include "core/data/scenes/drawn_annotations.h"
#include "core/project/format/project_text.h"
#include "core/train/run_folder.h"

namespace espalier {
namespace {

namespace fs = std::filesystem;

class Packer {
public:
    Packer(const Pack& pack, Path aside) : pack_(pack), aside_(std::move(aside)) {
        clear();
        makeFolder(aside_);
    }
    Packer(const Packer&) = delete;
    Packer& operator=(const Packer&) = delete;
    ~Packer() { clear(); }

    std::map<Path, Path> gather(const OnProgress& onProgress) {
        addText(pack_.name + ".espalier", formatProject(relocated(pack_.project, {})));
        for (const Path& run : pack_.runs) {
            if (onProgress) onProgress(0);
            addRun(run);
        }
        return std::move(entries_);
    }

private:
    void clear() const {
        std::error_code ignored;
        fs::remove_all(aside_, ignored);
    }

    /// A file of that name is to be written there.
    Path staged(const Path& name) {
        Path file = aside_ / std::to_string(entries_.size());
        return entries_[pack_.name / name] = std::move(file);
    }

    void addText(const Path& name, const std::string& text) { writeFile(staged(name), text); }

    /// `up` leads from the file that will hold the project to the top of the pack.
    Project relocated(Project project, const Path& up) {
        for (Path* path : {&project.data.path, &project.data.testPath}) {
            if (path->empty()) continue;
            const auto [known, isNew] = homes_.try_emplace(*path);
            if (isNew) known->second = addData(project.data, *path);
            *path = up / known->second;
        }
        // They are the user's own work, and so go along even without the data.
        if (Path& drawn = project.data.annotations; !drawn.empty()) {
            for (const Path& file : DrawnAnnotations(drawn).files())
                entries_[pack_.name / drawn.filename() / file.lexically_relative(drawn)] = file;
            drawn = up / drawn.filename();
        }
        if (Path& start = project.training.startFrom; !start.empty() && isRunFolder(start)) {
            start = up / addRun(start);
        } else if (endingOf(start) == ".safetensors" && fs::exists(start)) {
            entries_[pack_.name / start.filename()] = start;
            start = up / start.filename();
        } else if (!start.empty()) {
            start = isRunFolder(start.parent_path()) ? up / addRun(start.parent_path()) / start.filename()
                                                     : start.filename();
        }
        return project;
    }

    /// Returns its path in the pack. A second data set, such as a test set, gets a folder of its own.
    Path addData(const DataSpec& spec, const Path& path) {
        const Path home = homes_.size() == 1 ? "data" : "data-" + std::to_string(homes_.size());
        const Path whole = path.has_filename() ? path : path.parent_path();
        if (pack_.withData) {
            for (const Path& file : filesOfData(spec, whole))
                entries_[pack_.name / home / file] = whole.parent_path() / file;
        }
        return home / whole.filename();
    }

    /// Returns its path in the pack.
    Path addRun(const Path& run) {
        if (runs_.contains(run)) return runs_[run];
        Path folder = runsFolder({}, pack_.name) / run.filename();
        while (!folders_.insert(folder).second) folder += "+";
        runs_[run] = folder;
        for (const Path& file : runFiles(run)) {
            if (!fs::exists(file) || file.extension() == ".espalier" || file == frozenWeightsFile(run))
                continue;
            if (file.extension() != ".h5") {
                entries_[pack_.name / folder / file.filename()] = file;
                continue;
            }
            Checkpoint checkpoint = loadCheckpoint(file);
            checkpoint.model.project = relocated(checkpoint.model.project, "../..");
            saveCheckpoint(checkpoint, staged(folder / file.filename()));
            if (file == checkpointPath(run, Which::Last))
                addText(folder / "project.espalier", formatProject(checkpoint.model.project));
        }
        return folder;
    }

    const Pack& pack_;
    Path aside_;
    std::map<Path, Path> entries_, homes_, runs_;
    std::set<Path> folders_;
};

}  // namespace

void writePack(const Pack& pack, const Path& zip, const OnProgress& onProgress) {
    PendingFile file(zip);
    Packer packer(pack, file.sibling(".parts"));
    writeZip(file, packer.gather(onProgress), onProgress);
}

}  // namespace espalier
