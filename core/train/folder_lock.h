// The right to write in a folder, which one program holds at a time, and never past its end.
#pragma once

#include "core/system/file_lock.h"

namespace espalier {

/// Throws if another program has it, or the folder cannot be written.
LockedFile lockFolder(const Path& folder);
bool isLocked(const Path& folder);

}  // namespace espalier
