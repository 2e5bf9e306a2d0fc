// Works out which of the values in some masks are classes, which is to be ignored, and which are strays.
#pragma once

#include "core/base/setting.h"
#include "core/data/scenes/mask_file.h"

namespace espalier {

/// The values of one mask, or of many.
struct MaskCensus {
    struct Count {
        /// All of its pixels; those whose four neighbours are alike; and those on a slope between two others.
        int64_t pixels = 0, solid = 0, between = 0;

        bool isSolid() const { return 4 * solid >= pixels; }
    };

    std::map<uint32_t, Count> counts;
    /// By value, its index in the palette.
    std::map<uint32_t, uint32_t> indices;
    bool isLossy = false;
    uint64_t hash = 0;
};

/// Throws if it has far too many values to be a mask.
MaskCensus censusOf(const StoredMask& mask);

/// `options` has the setting "ignore". Throws if the masks have too many classes.
MaskCoding codingFor(std::span<const MaskCensus> masks, const Settings& options);

/// Numbers, or colours as in #ff8000.
Names classNamesOf(const MaskCoding& coding);
std::string valueText(uint32_t value);

/// A mask of 0 and 1 means the same as one of 0 and 255. This is the coding, in that mask's spelling.
MaskCoding spellingFor(const MaskCensus& mask, MaskCoding coding);
/// The values that fill areas of this mask, and are neither in the coding nor strays near one that is.
std::vector<uint32_t> unknownValuesOf(const MaskCensus& mask, const MaskCoding& coding);

/// A stray value counts as the nearest class.
ClassMask decodeMask(const StoredMask& mask, const MaskCoding& coding);

}  // namespace espalier
