// Finds the picture that a table's cell names, with or without its ending.
#pragma once

#include <map>
#include <optional>

#include "core/project/project.h"

namespace espalier {

/// Hidden files, and what macOS, Windows and NAS boxes leave in folders.
bool isLitter(const Path& name);

class PictureFinder {
public:
    /// The search below the table's folder ends once it has met `mostOtherFiles` that are no pictures.
    explicit PictureFinder(const Path& table, size_t mostOtherFiles = SIZE_MAX);

    /// By its path from the table, or else by the end of its path below there. The result need not exist.
    /// Throws if a name with no ending fits several pictures.
    Path find(std::string cell);
    /// The pictures that the cell names if it lacks their ending, relative to the table.
    std::vector<Path> withEndings(std::string cell);

private:
    void index();

    Path table_, folder_;
    size_t mostOtherFiles_;
    bool indexed_ = false;
    std::multimap<std::string, Path> byName_, byStem_;
};

}  // namespace espalier
