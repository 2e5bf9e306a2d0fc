// The data of a sweep's trials, which differs by fold and by the data's own settings.
#pragma once

#include "core/data/dataset.h"

namespace espalier {

constexpr const char* kDataHasChanged =
    "the data has changed since this sweep began. Restore it, or sweep into a new folder.";

/// Only one data set is in memory at a time. Each has preprocessing fitted to its own training rows.
class TrialData {
public:
    /// A longer window moves the split. So each reading is first shown here, and all of a fold are then
    /// judged on the validation samples that they have in common.
    void admit(const DataSpec& spec);
    /// Throws if the content is not what it was when it was first read.
    const std::shared_ptr<const Dataset>& of(const DataSpec& spec);

private:
    std::optional<DataSpec> loaded_;
    std::shared_ptr<const Dataset> dataset_;
    /// By the spec's settings.
    std::map<SettingValues, uint64_t> fingerprints_;
    std::map<int64_t, Rows> validationOfFold_;
};

}  // namespace espalier
