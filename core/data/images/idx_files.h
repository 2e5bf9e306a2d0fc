// The IDX format of MNIST and its kin: finding a folder's pairs of files, and reading one file.
#pragma once

#include "core/project/project.h"

namespace espalier {

/// An IDX file by its name, or a folder with one of images.
bool holdsIdx(const Path& path);

struct IdxPaths {
    Path images;
    /// Empty if there is none.
    Path labels;
    /// The images of the test pair; empty if there is none.
    Path testImages;
};

/// `path` holds IDX files: it is a folder, or the file of images in one.
IdxPaths findIdxFiles(const Path& path);

struct IdxArray {
    Shape shape;
    std::vector<uint8_t> bytes;
};

IdxArray readIdx(const Path& path, size_t rank);

}  // namespace espalier
