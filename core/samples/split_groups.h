// The units that a split deals out, and the two ways of dealing them.
#pragma once

#include "core/samples/split.h"

namespace espalier {

/// Rows that cannot be parted.
struct SplitGroup {
    /// Indices into the hints' lists.
    std::span<const int32_t> members;
    int32_t stratum = 0;
    /// It would crowd out all else in a held-out part.
    bool tooLarge = false;
    Part part = Part::Training;

    double size() const { return static_cast<double>(members.size()); }
};

constexpr std::string_view kBeforeGroup = ", group ";

struct SplitShares {
    double validation, test;

    double of(Part part) const { return part == Part::Test ? test : validation; }
};

/// Holds out the last groups of each stratum, or with `ordered` the last of all.
void dealFromTheEnd(std::span<SplitGroup> groups, SplitShares shares, bool ordered);

/// Each group takes the side that its identity draws, or that is pinned for it. Where nothing was pinned yet
/// and chance gives uneven parts, they are evened out. Groups end up by stratum, in a random order. Returns
/// false if the pinned sides had to be given up.
bool dealByIdentity(std::vector<SplitGroup>& groups, const SplitHints& hints, SplitShares shares,
                    const DataSpec& spec);

/// The spec's pinned samples, and what must be added to them for the groups to keep their sides.
PinnedSamples pinsFor(const std::vector<SplitGroup>& groups, const SplitHints& hints, SplitShares shares,
                      const DataSpec& spec);

}  // namespace espalier
