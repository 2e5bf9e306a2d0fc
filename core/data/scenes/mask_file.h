// Reads the values that a mask's file holds, and writes a mask as a PNG file.
#pragma once

#include "core/data/arrays/stored_array.h"
#include "core/tasks/scene.h"

namespace espalier {

struct StoredMask {
    Size2d size{};
    /// Values as in MaskCoding. What is transparent is 0.
    std::function<void(int64_t row, std::span<uint32_t> out)> read;
    /// It is a JPEG, whose levels are only near to those that were meant.
    bool isLossy = false;
    /// By index, if it has one.
    std::vector<uint32_t> palette;
};

/// Throws an Error with the reason, which does not name the file.
StoredMask readMaskFile(const Path& path);
/// One of the masks of that size that follow one another in an array. With several `planes`, each has a plane
/// for each class.
StoredMask maskInArray(std::shared_ptr<const StoredArray> array, Size2d size, int64_t index,
                       int64_t planes = 1, bool arePlanesLast = false);

/// For a class to be shown in. The first is black, as it is the background in most masks.
uint32_t colourOfClass(size_t label);
/// A palette of those colours, with the number of each class as its index.
MaskCoding paletteCoding(size_t classes);

/// In the coding's own values. Ignored pixels have the index 255.
std::string maskPng(const ClassMask& mask, const MaskCoding& coding);

}  // namespace espalier
