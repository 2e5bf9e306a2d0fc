// What is kept about a run beside its training: the user's name and note for it, and whether it was tested.
#pragma once

#include "core/base/types.h"

namespace espalier {

struct RunNotes {
    std::string name, note;
    /// That of the weights which were last scored on the test set; -1 if none were.
    int64_t testedStep = -1;
};

Path notesFile(const Path& run);
/// Blank if the run has none. Throws if they are damaged.
RunNotes readNotes(const Path& run);
void writeNotes(const RunNotes& notes, const Path& run);
/// A run that cannot be written to, such as another user's, goes without.
void noteTested(const Path& run, int64_t step);

}  // namespace espalier
