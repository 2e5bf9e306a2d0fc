// All that is known of a run but its tensors, for showing it and for setting it beside others.
#pragma once

#include "core/train/run_folder.h"
#include "core/train/run_notes.h"

namespace espalier {

struct RunRecord {
    Path folder;
    Project project;
    Schema schema;
    Progress progress;
    History<CurvePoint> curve;
    int64_t stepsPerEpoch = 1;
    /// Each is equal for runs with the same data, or with the same rows held out.
    uint64_t fingerprint = 0, splitKey = 0;
    /// A program is training it. Its curve may then reach past its progress.
    bool isLive = false;
    bool isImported = false;
    /// When it was last saved.
    std::filesystem::file_time_type saved;
    RunNotes notes;

    /// The user's name for it, or else its folder's.
    std::string name() const;

    /// The rate and the epochs that hold now.
    MidRunChange plan() const { return project.training.inForceAt(step()); }
    int64_t step() const { return std::max(progress.step, isLive && !curve.empty() ? curve.back().step : 0); }
    int64_t totalSteps() const { return plan().epochs * stepsPerEpoch; }
    bool isFinished() const { return isImported || progress.isFinished(project.training, stepsPerEpoch); }
};

RunRecord readRun(const Path& folder);

/// A setting, a layer or a property of the data that is not the same in all of some runs.
struct SettingDifference {
    std::string key;
    /// For each run; empty where it has none.
    Names values;
};

std::vector<SettingDifference> differencesAmong(const std::vector<const RunRecord*>& runs);

}  // namespace espalier
