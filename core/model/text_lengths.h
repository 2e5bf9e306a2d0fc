// A frozen network takes time for each step of a text, padding included. So texts are run in groups of about
// one length.
#pragma once

#include "core/project/network/frozen_prefix.h"
#include "core/samples/samples.h"

namespace espalier {

struct LengthGroup {
    /// With the texts' lists of words that short.
    Schema schema;
    int64_t steps;
    /// Indices into the rows that were given.
    std::vector<size_t> members;
};

/// A text's group follows from its own length alone. If the prefix's shapes depend on the length, all are in
/// one.
std::vector<LengthGroup> groupsByLength(const Project& project, const Schema& schema,
                                        const FrozenPrefix& prefix, const Samples& samples, const Rows& rows);

/// The fields that `program` reads, for these rows, cut to the lengths that it takes.
Samples fieldsCutFor(const Program& program, const Samples& samples, const Rows& rows);

}  // namespace espalier
