// The folder in which a run keeps its project, its curves and its checkpoints.
#pragma once

#include "core/system/file_lock.h"
#include "core/train/checkpoint.h"

namespace espalier {

enum class Which { Best, Last };

bool isRunFolder(const Path& path);
/// `run` is a run's folder or one of its checkpoints. Until an epoch has ended, the last is the best. Throws
/// if the best has been lost.
Path checkpointPath(const Path& run, Which which);
/// The weights that a fork began with, which its project names.
Path startingWeightsOf(const Path& folder);
/// The files that nothing but the run may write.
std::vector<Path> runFiles(const Path& folder);

/// The earliest of times if it is no run.
std::filesystem::file_time_type timeOfLastSave(const Path& folder);
/// Where the window keeps the runs of a project of this name that is in this folder.
Path runsFolder(const Path& folder, const std::string& name);
/// The runs directly in a folder.
std::vector<Path> runsIn(const Path& folder);
/// Those, and the trials of the sweeps in it.
std::vector<Path> runsAndTrialsIn(const Path& folder);

/// Throws if `output` is a run's own file, is one of `inputs` or lies in one, or exists and may not be
/// replaced.
void checkOutput(const Path& output, bool replace, const DataSpec& data, std::vector<Path> inputs = {});

/// The right to write a run. Only one exists for a folder at a time, across all programs.
class RunFolder {
public:
    /// Makes the folder if need be. Throws if it holds a run already.
    static RunFolder create(const Path& path, const Path& data = {});
    static RunFolder open(const Path& path);
    /// For another rank, while rank 0 has the right. Saving does nothing.
    static RunFolder ofAnother(const Path& path);

    const Path& path() const { return path_; }
    /// The run's files change together. `best` is null if it has not changed, and `start` unless a fork
    /// begins.
    void save(const Checkpoint& last, const Checkpoint* best, const Checkpoint* start = nullptr);
    /// Stores it in the best checkpoint, whose weights it was chosen for.
    void setThreshold(std::optional<double> threshold, const std::optional<Costs>& costs = {}) const;
    /// Changes the model of the best checkpoint, which then holds its frozen weights too. Throws if there is
    /// none yet.
    void amendBest(const std::function<void(Model&)>& change) const;

private:
    RunFolder() = default;
    explicit RunFolder(Path path);

    Path path_;
    std::optional<LockedFile> lock_;
    bool holdsFrozen_ = false;
};

}  // namespace espalier
