#include "core/train/run_notes.h"

#include "core/base/json.h"
#include "core/data/io/files.h"
#include "core/data/io/writing.h"

namespace espalier {

Path notesFile(const Path& run) { return run / "notes.json"; }

RunNotes readNotes(const Path& run) {
    std::error_code ignored;
    if (!std::filesystem::exists(notesFile(run), ignored)) return {};
    try {
        const Json json = parseJson(readFile(notesFile(run), size_t{1} << 20));
        return {json.value("name", ""), json.value("note", ""), json.value("tested_step", int64_t{-1})};
    } catch (const std::exception& error) {
        throw Error("{} is damaged ({}). Mend it, or delete it.", named(notesFile(run)), error.what());
    }
}

void writeNotes(const RunNotes& notes, const Path& run) {
    writeFile(notesFile(run),
              formatJson({{"name", notes.name}, {"note", notes.note}, {"tested_step", notes.testedStep}}));
}

void noteTested(const Path& run, int64_t step) try {
    RunNotes notes = readNotes(run);
    if (std::exchange(notes.testedStep, step) != step) writeNotes(notes, run);
} catch (const Error&) {  // NOLINT(bugprone-empty-catch): the score itself is what was asked for.
}

}  // namespace espalier
