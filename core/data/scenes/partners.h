// Pairs pictures with their masks, or with the pictures that they should become, by their names.
#pragma once

#include <set>

#include "core/data/images/picture_list.h"

namespace espalier {

struct Partners {
    /// By row of the list: its partner's file. Empty where it has none.
    std::vector<Path> files;
    /// Partners that the list took for pictures, and those among all partners that have no picture.
    std::set<Path> all, withoutPicture;
    /// By row: the second of two partners.
    std::map<int32_t, Path> further;
};

enum class PartnerKind { Mask, Picture };

/// None if the data has no such pairs.
std::optional<Partners> findPartners(const PictureList& list, const Reading& reading, PartnerKind kind);

/// The words of a path, in lower case.
Names wordsOfPath(const Path& path);

}  // namespace espalier
