// The masks and boxes that a user draws. They lie in a folder of their own: masks/NAME.png with classes.txt,
// and boxes.json in the form of COCO. They take the place of any that the data has for those pictures.
#pragma once

#include "core/data/scenes/box_formats.h"

namespace espalier {

/// A picture is named as the data's table names it. With an empty folder, there is nothing.
class DrawnAnnotations {
public:
    explicit DrawnAnnotations(Path folder) : folder_(std::move(folder)) {}

    /// Beside a project's file.
    static Path folderFor(const Path& project);

    std::vector<Path> files() const;

    /// A mask's indices are those of this list, which only grows.
    Names maskClasses() const;
    bool hasMask(const std::string& picture) const;
    ClassMask mask(const std::string& picture) const;
    /// `classes` names the mask's own numbers. An empty mask removes the file.
    void saveMask(const std::string& picture, const ClassMask& mask, const Names& classes) const;

    Names boxClasses() const;
    std::vector<BoxRecord> boxes() const;
    /// With no record, the picture has no drawn boxes any more. `classes` has the names of its boxes.
    void saveBoxes(const std::string& picture, const std::optional<BoxRecord>& record,
                   const Names& classes) const;

    /// In the masks and the boxes. No class may have the new name yet.
    void renameClass(const std::string& from, const std::string& to) const;

private:
    Path maskFile(const std::string& picture) const;
    /// Empty if there is no such file.
    std::string contentOf(const char* name) const;

    Path folder_;
};

/// For each of `names`, its index among `classes`, to which it is added if need be.
std::vector<uint8_t> indicesAmong(Names& classes, const Names& names);
/// Ignored pixels stay so, and so do any that `indices` does not reach.
ClassMask renumbered(ClassMask mask, const std::vector<uint8_t>& indices);

}  // namespace espalier
