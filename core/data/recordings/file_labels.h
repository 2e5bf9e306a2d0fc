// What the paths of files say of their classes, their groups and their parts of the split.
#pragma once

#include "core/data/table/table.h"

namespace espalier {

struct FileLabels {
    /// A row for each file. Its first column names it.
    Table table;
    /// Among its columns.
    std::vector<size_t> targets;
    std::optional<size_t> group;
};

/// A file's class is its first folder that is not named for a part of the split or for a person. `pattern` is
/// data.split.group.
FileLabels labelsOfFiles(const std::vector<Path>& files, const Path& root, const std::string& pattern);

}  // namespace espalier
