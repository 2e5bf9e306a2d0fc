// One zip file that holds a project, its runs and perhaps its data, to hand on.
#pragma once

#include "core/base/on_progress.h"
#include "core/project/project.h"

namespace espalier {

struct Pack {
    /// Of the project's file, less its ending, and of the folder that holds everything.
    std::string name;
    Project project;
    std::vector<Path> runs;
    bool withData = false;
};

/// All paths in the zip are relative, and lead to its folder `data` whether or not the data is packed.
void writePack(const Pack& pack, const Path& zip, const OnProgress& onProgress = {});

}  // namespace espalier
