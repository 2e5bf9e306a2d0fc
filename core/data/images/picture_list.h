// Finds the pictures of a data set and their labels: in class folders, or named in a table.
#pragma once

#include "core/data/source.h"

namespace espalier {

struct PictureList {
    Table table;
    /// By row.
    std::vector<Path> files;
    /// Places among the table's columns. There are no targets if the pictures have no labels.
    size_t fileColumn = 0;
    std::vector<size_t> targets;
    /// Of a folder: its files that are no pictures, relative to it.
    std::vector<Path> otherFiles;
};

/// The path is a folder, a table or a single picture.
PictureList listPictures(const Reading& reading);

/// Whether a table's first rows name pictures that are beside it or below it.
bool namesPictures(const Path& table);

/// In a folder that has no class folders, the one table that names its pictures; otherwise empty.
Path tableOfFolder(const Path& folder);

}  // namespace espalier
