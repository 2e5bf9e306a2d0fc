#include "core/train/run_folder.h"

#include <algorithm>

#include "core/data/io/files.h"
#include "core/data/table/values/cells.h"
#include "core/project/format/project_text.h"
#include "core/train/curve.h"
#include "core/train/folder_lock.h"
#include "core/train/run_notes.h"

namespace espalier {
namespace {

namespace fs = std::filesystem;

constexpr const char* kProject = "project.espalier";
constexpr const char* kMetrics = "metrics.csv";
constexpr const char* kLast = "last.h5";
constexpr const char* kBest = "best.h5";

void requireRun(const Path& run) {
    if (!fs::exists(run)) throw Error("{} does not exist. Check the path.", named(run));
    if (!isRunFolder(run)) {
        throw Error("{} is not a run: it holds no {}. Give the folder that training wrote.", named(run),
                    kLast);
    }
}

}  // namespace

bool isRunFolder(const Path& path) { return fs::exists(path / kLast); }

Path checkpointPath(const Path& run, Which which) {
    if (fs::is_regular_file(run)) return run;
    if (which == Which::Best && fs::exists(run / kBest)) return run / kBest;
    requireRun(run);
    if (which == Which::Best && loadCheckpoint(run / kLast, Tensors::Skip).progress.bestEpoch > 0 &&
        !fs::exists(run / kBest)) {
        throw Error("{} is missing, so the best weights are lost. The last ones are sound: choose them "
                    "(--checkpoint last), or resume the run, which makes them its best.",
                    named(run / kBest));
    }
    return which == Which::Best && fs::exists(run / kBest) ? run / kBest : run / kLast;
}

Path startingWeightsOf(const Path& folder) { return folder / "start.h5"; }

std::vector<Path> runFiles(const Path& folder) {
    return {folder / kProject, folder / kMetrics,         folder / kLast,    folder / kBest,
            curveFile(folder), startingWeightsOf(folder), notesFile(folder), frozenWeightsFile(folder)};
}

fs::file_time_type timeOfLastSave(const Path& folder) {
    std::error_code ignored;
    return std::max(fs::last_write_time(folder / kLast, ignored),
                    fs::last_write_time(folder / kBest, ignored));
}

Path runsFolder(const Path& folder, const std::string& name) { return folder / (name + "-runs"); }

std::vector<Path> runsIn(const Path& folder) {
    std::vector<Path> runs;
    std::error_code ignored;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
        if (isRunFolder(entry.path())) runs.push_back(entry.path());
    }
    std::ranges::sort(runs, [](const Path& a, const Path& b) { return naturalLess(a.string(), b.string()); });
    return runs;
}

std::vector<Path> runsAndTrialsIn(const Path& folder) {
    std::vector<Path> runs = runsIn(folder);
    std::error_code ignored;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
        const std::string name = entry.path().filename();
        if (!entry.is_symlink(ignored) && (name.starts_with("sweep-") || name.starts_with("trial-")))
            std::ranges::copy(runsAndTrialsIn(entry.path()), std::back_inserter(runs));
    }
    return runs;
}

void checkOutput(const Path& output, bool replace, const DataSpec& data, std::vector<Path> inputs) {
    std::error_code ignored;
    if (!fs::exists(output, ignored)) return;
    inputs.insert(inputs.end(), {data.path, data.testPath, data.annotations});
    const Path folder = fs::canonical(output).parent_path();
    if (isRunFolder(folder)) std::ranges::copy(runFiles(folder), std::back_inserter(inputs));
    for (const Path& input : inputs) {
        if (fs::equivalent(output, input, ignored) || fs::equivalent(folder, input, ignored)) {
            throw Error("{} belongs to the data or to a run, and is never replaced. Choose another name.",
                        named(output));
        }
    }
    if (!replace)
        throw Error("{} exists already. Choose another name, or ask for it to be replaced (--force).",
                    named(output));
}

RunFolder::RunFolder(Path path) : path_(std::move(path)), lock_(lockFolder(path_)) {}

RunFolder RunFolder::create(const Path& path, const Path& data) {
    if (std::error_code ignored; fs::equivalent(path, data, ignored))
        throw Error("{} is the data, which a run's files would spoil. Choose another folder.", named(path));
    makeFolder(path);
    RunFolder folder(path);
    for (const Path& file : runFiles(path)) {
        if (!fs::exists(file)) continue;
        throw Error(
            "{} holds a run already ({}). Choose another folder, or go on with that run by resuming it.",
            named(path), file.filename().string());
    }
    return folder;
}

RunFolder RunFolder::open(const Path& path) {
    requireRun(path);
    return RunFolder(path);
}

RunFolder RunFolder::ofAnother(const Path& path) {
    RunFolder folder;
    folder.path_ = path;
    return folder;
}

void RunFolder::save(const Checkpoint& last, const Checkpoint* best, const Checkpoint* start) {
    if (!lock_) return;
    std::vector<PendingFile> files;
    if (!holdsFrozen_ && last.frozen && !last.frozen->stamp().empty() && !last.frozen->areIn(path_))
        files.emplace_back(frozenWeightsFile(path_)).write(last.frozen->fileBytes());
    // In this order, a run that is killed in between writes whatever is amiss again when it resumes.
    if (start != nullptr)
        files.emplace_back(startingWeightsOf(path_)).write(checkpointBytes(*start, folderOf(path_ / kLast)));
    if (best != nullptr && best != &last)
        files.emplace_back(path_ / kBest).write(checkpointBytes(*best, folderOf(path_ / kBest)));
    const std::string bytes = checkpointBytes(last, folderOf(path_ / kLast));
    if (best == &last) files.emplace_back(path_ / kBest).write(bytes);
    files.emplace_back(path_ / kLast).write(bytes);
    files.emplace_back(path_ / kMetrics).write(metricsCsv(last.progress.history, last.model.schema));
    files.emplace_back(path_ / kProject).write(formatProject(last.model.project));
    PendingFile::commit(files);
    holdsFrozen_ = true;
}

void RunFolder::setThreshold(std::optional<double> threshold, const std::optional<Costs>& costs) const {
    amendBest([&](Model& model) {
        model.setThreshold(threshold);
        model.costs = costs;
    });
}

void RunFolder::amendBest(const std::function<void(Model&)>& change) const {
    if (!lock_) return;
    if (checkpointPath(path_, Which::Best) != path_ / kBest)
        throw Error("{} has not ended an epoch yet. Train it further first.", named(path_));
    Checkpoint best = loadCheckpoint(path_ / kBest);
    change(best.model);
    saveCheckpoint(best, path_ / kBest);
}

}  // namespace espalier
