// Finds whether some pictures have masks, boxes or pictures as their target, and in which files.
#pragma once

#include "core/data/scenes/box_formats.h"
#include "core/data/scenes/class_lists.h"
#include "core/data/scenes/partners.h"

namespace espalier {

struct SceneFiles {
    const Task* task = nullptr;
    /// The pictures alone, each once, with any split that the data brings.
    PictureList pictures;
    /// By row of those.
    Partners partners;

    BoxFormat boxFormat = BoxFormat::Table;
    std::vector<Path> boxFiles;
    /// If the data's own path is a table of boxes.
    std::vector<BoxRecord> listedBoxes;
    /// The list of classes, and the lists of the parts of the split. Any may be empty.
    Path classList;
    std::vector<Path> partLists;

    /// But for the pictures.
    std::vector<Path> all() const;
    ClassList classes() const;
};

/// None if the task is another, or if it is left open and there are no such files.
std::optional<SceneFiles> findSceneFiles(const PictureList& list, const Reading& reading);

/// For a COCO file or YOLO's data.yaml: the folder that holds it and its pictures. Else empty.
Path folderDescribedBy(const Path& file);

/// By its task or, if that is left open, by its files.
bool holdsScenes(const DataSpec& pictures);

/// Whether its two folders could as well be pictures and what they should become.
bool looksLikePairs(const PictureList& list, const Reading& reading);

}  // namespace espalier
